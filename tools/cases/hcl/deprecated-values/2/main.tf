# The output warns too.
module "m" {
  source = "./m"
  old    = "x"
}

output "o" { value = module.m.old }
