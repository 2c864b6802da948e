# An instance goes.
module "m" {
  source   = "./m"
  for_each = { a = 1 }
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
