heat_template_version: 2021-04-16

description: >
  Web servers on a network of their own, each with a floating IP. Raise or lower
  count, and only the servers at the end are touched.

parameters:
  count:
    type: number
    default: 2
    constraints:
      - range: {min: 0, max: 200}
  image:
    type: string
    description: A Debian or Ubuntu image with cloud-init.
    constraints:
      - custom_constraint: glance.image
  flavor:
    type: string
    constraints:
      - custom_constraint: nova.flavor
  public_network:
    type: string
    description: The external network that floating IPs come from.
    constraints:
      - custom_constraint: neutron.network
  public_key:
    type: string
    description: An SSH public key.
  admin_cidr:
    type: string
    description: The addresses that may use SSH.
    constraints:
      - custom_constraint: net_cidr
  dns_servers:
    type: comma_delimited_list
    description: Leave it empty to use the cloud's own.
    default: []

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: 10.20.0.0/24
      dns_nameservers: {get_param: dns_servers}

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info:
        network: {get_param: public_network}

  uplink:
    type: OS::Neutron::RouterInterface
    properties:
      router: {get_resource: router}
      subnet: {get_resource: subnet}

  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: tcp, port_range_min: 80, port_range_max: 80, remote_ip_prefix: 0.0.0.0/0}
        - {protocol: tcp, port_range_min: 22, port_range_max: 22, remote_ip_prefix: {get_param: admin_cidr}}

  key:
    type: OS::Nova::KeyPair
    properties:
      name: {get_param: OS::stack_name}
      public_key: {get_param: public_key}

  nodes:
    type: OS::Heat::ResourceGroup
    depends_on: uplink
    properties:
      count: {get_param: count}
      resource_def:
        type: node.yaml
        properties:
          name:
            list_join: ['-', [{get_param: OS::stack_name}, '%index%']]
          image: {get_param: image}
          flavor: {get_param: flavor}
          key: {get_resource: key}
          network: {get_resource: network}
          firewall: {get_resource: firewall}
          public_network: {get_param: public_network}

outputs:
  urls:
    value: {get_attr: [nodes, url]}
