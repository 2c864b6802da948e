# A Heat template that uses Terraform providers and a Terraform module. It needs
# no cloud: it names a site, makes its certificate, and writes its settings.
heat_template_version: 2021-04-16

parameters:
  domain:
    type: string
    default: example.org

providers:
  random:
    source: hashicorp/random
    version: "~> 3.0"
  local:
    source: hashicorp/local

resources:
  name:
    type: random_pet

  host:
    type: OS::Heat::Value
    properties:
      value: {list_join: [".", [{get_resource: name}, {get_param: domain}]]}

  password:
    type: OS::Heat::RandomString

  certificate:
    type: ./certificate
    properties:
      host: {get_attr: [host, value]}

  settings:
    type: local_sensitive_file
    properties:
      filename: out/site.env
      file_permission: "0600"
      content:
        str_replace:
          template: |
            HOST=$host
            PASSWORD=$password
          params:
            $host: {get_attr: [host, value]}
            $password: {get_attr: [password, value]}

outputs:
  host:
    value: {get_attr: [host, value]}
  certificate:
    value: {get_attr: [certificate, pem]}
  private_key:
    value: {get_attr: [certificate, private_key]}
