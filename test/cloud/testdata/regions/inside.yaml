heat_template_version: 2021-04-16
parameters:
  network:
    type: string
    constraints: [{custom_constraint: neutron.network}]
resources:
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_param: network}, cidr: 10.1.0.0/24}
  volume:
    type: OS::Cinder::Volume
    properties: {size: 1}
outputs:
  subnet: {value: {get_resource: subnet}}
  volume: {value: {get_resource: volume}}
