# Rules in repeated modules are checked, and recorded, for each instance.
module "m" {
  source   = "./m"
  for_each = { a = 1, b = 2 }
  low      = each.value
  high     = 5
}

module "none" {
  source = "./m"
  count  = 0
  low    = 1
  high   = 5
}

output "spans" { value = values(module.m)[*].span }
