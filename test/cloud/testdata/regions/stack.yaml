heat_template_version: 2021-04-16
parameters:
  region: {type: string, default: RegionTwo}
providers:
  openstack.far:
    config: {region: {get_param: region}}
resources:
  near: {type: OS::Neutron::Net}
  far:
    type: OS::Neutron::Net
    provider: openstack.far
    properties:
      name: {list_join: ['-', [after, {get_resource: near}]]}
  inside:
    type: inside.yaml
    provider: openstack.far
    properties: {network: {get_resource: far}}
outputs:
  near: {value: {get_resource: near}}
  far: {value: {get_resource: far}}
  far_name: {value: {get_attr: [far, name]}}
  far_subnet: {value: {get_attr: [inside, subnet]}}
  far_volume: {value: {get_attr: [inside, volume]}}
