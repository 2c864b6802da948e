heat_template_version: 2021-04-16
description: The most used types, with their attributes, to deploy with Heat and with Hearth.
resources:
  net: {type: OS::Neutron::Net, properties: {name: lan, tags: [a]}}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.1.0.0/24, dns_nameservers: [192.0.2.1]}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  interface: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}}
  group:
    type: OS::Neutron::SecurityGroup
    properties:
      description: Web servers
      rules:
        - {protocol: tcp, port_range_min: 80, port_range_max: 80, remote_ip_prefix: 0.0.0.0/0}
        - {remote_mode: remote_group_id}
        - {direction: egress, protocol: udp}
  aws_group:
    type: AWS::EC2::SecurityGroup
    properties:
      GroupDescription: Shell
      SecurityGroupIngress: [{IpProtocol: icmp, FromPort: -1, ToPort: -1, CidrIp: 10.0.0.0/8}, {IpProtocol: tcp, FromPort: 22, ToPort: 22}]
  port:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{ip_address: 10.1.0.10}], security_groups: [{get_resource: group}]}
  second_port:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{ip_address: 10.1.0.11}]}
  # Heat keeps the attributes that it read first, so those compared are of objects that nothing changes later.
  spare_port:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{ip_address: 10.1.0.12}]}
  ip: {type: OS::Neutron::FloatingIP, properties: {floating_network: public}}
  association:
    type: OS::Neutron::FloatingIPAssociation
    depends_on: interface
    properties: {floatingip_id: {get_resource: ip}, port_id: {get_resource: spare_port}}
  key:
    type: OS::Nova::KeyPair
    properties: {name: key, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHjLDT3ZvwirSgxJLGRrxvOcRvTf3rmMW+TkV3Qy5lou}
  random: {type: OS::Heat::RandomString, properties: {length: 12}}
  role: {type: OS::Heat::Value, properties: {value: {tier: 1}}}
  script: {type: OS::Heat::SoftwareConfig, properties: {config: "#!/bin/sh\ntrue\n"}}
  structure: {type: OS::Heat::StructuredConfig, properties: {config: {a: [1]}}}
  cloud_config: {type: OS::Heat::CloudConfig, properties: {cloud_config: {hostname: web}}}
  boot: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: cloud_config}}, {config: {get_resource: script}}]}}
  server:
    type: OS::Nova::Server
    properties:
      image: dummy
      flavor: m1.tiny
      key_name: {get_resource: key}
      metadata: {role: {get_attr: [role, value]}}
      tags: [web]
      user_data_format: RAW
      user_data: {get_resource: boot}
      networks: [{port: {get_resource: port}}]
  instance:
    type: AWS::EC2::Instance
    properties: {ImageId: dummy, InstanceType: m1.tiny, NetworkInterfaces: [{get_resource: second_port}], Tags: [{Key: a, Value: b}]}
  volume: {type: OS::Cinder::Volume, properties: {size: 1, description: Data, metadata: {a: b}}}
  attachment: {type: OS::Cinder::VolumeAttachment, properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: volume}}}
  spares:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: OS::Cinder::Volume, properties: {name: spare-%index%, size: 1}}}
  balancer: {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: {get_resource: subnet}, vip_address: 10.1.0.9}}
  pool: {type: OS::Octavia::Pool, properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}}
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_resource: pool}, address: 10.1.0.10, protocol_port: 80, subnet: {get_resource: subnet}, weight: 2}
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 1200}}
  job: {type: OS::Heat::SoftwareConfig, properties: {group: script, config: "true", inputs: [{name: word}], outputs: [{name: result}]}}
  managed:
    type: OS::Nova::Server
    properties: {image: dummy, flavor: m1.tiny, user_data_format: SOFTWARE_CONFIG, networks: [{allocate_network: none}]}
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: managed}, config: {get_resource: job}, input_values: {word: a}, signal_transport: HEAT_SIGNAL}
outputs:
  member: {value: [{get_attr: [member]}, {get_attr: [member, show]}]}
  wait: {value: {get_attr: [wait, data]}}
  # Asked for all its attributes, Heat would add whichever others the template happens to read.
  deployment:
    value: [{get_attr: [deployment, deploy_status_code]}, {get_attr: [deployment, deploy_stdout]}, {get_attr: [deployment, deploy_stderr]}, {get_attr: [deployment, result]}]
  references: {value: [{get_resource: net}, {get_resource: interface}, {get_resource: key}, {get_resource: attachment}, {get_resource: instance}]}
  net: {value: [{get_attr: [net, name]}, {get_attr: [net, mtu]}, {get_attr: [net, show]}]}
  subnet: {value: {get_attr: [subnet]}}
  router: {value: {get_attr: [router]}}
  group: {value: {get_attr: [group, show]}}
  port: {value: {get_attr: [spare_port]}}
  ip: {value: {get_attr: [ip]}}
  key: {value: {get_attr: [key]}}
  random: {value: {yaql: {expression: len($.data), data: {get_attr: [random, value]}}}}
  structure: {value: {get_attr: [structure, config]}}
  server:
    value:
      name: {get_attr: [server, name]}
      addresses: {get_attr: [server, addresses]}
      networks: {get_attr: [server, networks]}
      first_address: {get_attr: [server, first_address]}
      instance_name: {get_attr: [server, instance_name]}
      access: [{get_attr: [server, accessIPv4]}, {get_attr: [server, accessIPv6]}]
      tags: {get_attr: [server, tags]}
      os_collect_config: {get_attr: [server, os_collect_config]}
      show: {get_attr: [server, show]}
  instance: {value: {get_attr: [instance]}}
  spares: {value: {get_attr: [spares, attributes, display_name]}}
  volume: {value: {get_attr: [volume]}}
