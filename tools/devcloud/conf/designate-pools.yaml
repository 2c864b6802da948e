- name: default
  ns_records: [{hostname: ns.devcloud.test., priority: 1}]
  nameservers: [{host: 127.0.0.1, port: 53}] # Never asked: see devcloud_designate.py.
  targets: [{type: fake, masters: [{host: 127.0.0.1, port: 53}], options: {}}]
