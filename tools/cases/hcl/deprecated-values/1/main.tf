# Setting a deprecated variable, or reading a deprecated output, only warns.
module "m" {
  source = "./m"
  old    = "x"
}

output "o" { value = module.m.old }
