heat_template_version: 2021-04-16
description: What the corpus's templates expect a project to have.
resources:
  key: {type: OS::Nova::KeyPair, properties: {name: default}}
  network: {type: OS::Neutron::Net, properties: {name: private}}
  subnet: {type: OS::Neutron::Subnet, properties: {name: private-subnet, network: {get_resource: network}, cidr: 10.77.0.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: public}}}
  interface: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}}
outputs:
  key: {value: {get_resource: key}}
  public_key: {value: {get_attr: [key, public_key]}}
  network: {value: {get_resource: network}}
  subnet: {value: {get_resource: subnet}}
