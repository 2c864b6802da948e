# A real cycle is refused.
module "a" {
  source = "./m"
  peer   = module.b.link
}

module "b" {
  source = "./m"
  peer   = module.a.link
}

output "links" { value = [module.a.link, module.b.link] }
