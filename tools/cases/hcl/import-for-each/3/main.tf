# The blocks do nothing once their targets exist.
locals { ports = { a = 81, b = 82 } }

import {
  for_each = local.ports
  to       = module.m[each.key].random_integer.port[0]
  id       = "${each.value},1,100"
}

module "m" {
  source   = "./m"
  for_each = local.ports
}
