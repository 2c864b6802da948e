heat_template_version: 2021-04-16

description: >
  A first stack, which needs no cloud. It gives each of a team a greeting, and
  the team one generated password that stays the same from apply to apply.

parameters:
  names:
    type: comma_delimited_list
    description: Whom to greet.
    default: world
  password_length:
    type: number
    default: 16
    constraints:
      - range: {min: 8, max: 64}

resources:
  password:
    type: OS::Heat::RandomString
    properties:
      length: {get_param: password_length}

  greetings:
    type: OS::Heat::Value
    properties:
      value:
        repeat:
          for_each:
            NAME: {get_param: names}
          template: Hello, NAME!

outputs:
  greeting:
    value:
      list_join: [' ', {get_attr: [greetings, value]}]
  password:
    description: Masked, unless asked for by name.
    value: {get_attr: [password, value]}
