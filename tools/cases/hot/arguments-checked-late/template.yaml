# Some wrong arguments are never evaluated, or fail only their output.
heat_template_version: 2021-04-16
resources:
  placeholder: {type: OS::Heat::None, deletion_policy: Snapshot, properties: {a: {get_param: missing}}}
  word: {type: OS::Heat::Value, properties: {value: x}}
outputs:
  nothing_to_filter: {value: {filter: [{get_param: missing}, []]}}
  something_to_filter: {value: {filter: [{get_param: missing}, [a]]}}
  fragment_after_query: {value: {make_url: {query: {a: b}, fragment: false}}}
  null_attribute: {value: {get_attr: [word, null]}}
