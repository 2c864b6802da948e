# Two modules read each other's outputs, and no resource is in a cycle.
module "a" {
  source = "./m"
  peer   = module.b.own
}

module "b" {
  source = "./m"
  peer   = module.a.own
}

output "links" { value = [module.a.link, module.b.link] }
