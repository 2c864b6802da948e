# An import to an instance that is not declared is refused.
locals { ports = { a = 81, b = 82 } }

import {
  for_each = local.ports
  to       = module.m[each.key].random_integer.port[1]
  id       = "${each.value},1,100"
}

module "m" {
  source   = "./m"
  for_each = local.ports
}
