heat_template_version: 2021-04-16

description: One server of web.yaml.

parameters:
  name: {type: string}
  image: {type: string}
  flavor: {type: string}
  key: {type: string}
  network: {type: string}
  firewall: {type: string}
  public_network: {type: string}

resources:
  # The port outlives a replacement of the server, and so do both its addresses.
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_param: firewall}]

  address:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: {get_param: public_network}
      port_id: {get_resource: port}

  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: name}
      image: {get_param: image}
      flavor: {get_param: flavor}
      key_name: {get_param: key}
      networks:
        - port: {get_resource: port}
      user_data_format: RAW
      user_data:
        str_replace:
          template: {get_file: cloud-init.txt}
          params:
            $NAME: {get_param: name}

outputs:
  url:
    value:
      make_url:
        scheme: http
        host: {get_attr: [address, floating_ip_address]}
