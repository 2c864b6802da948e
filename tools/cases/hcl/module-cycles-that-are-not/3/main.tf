# A replacement in one module updates the other.
module "a" {
  source = "./m"
  peer   = module.b.own
}

module "b" {
  source = "./m"
  peer   = module.a.own
}

output "links" { value = [module.a.link, module.b.link] }
