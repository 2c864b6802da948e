# A module's source and the backend read variables and locals.
variable "flavour" { default = "red" }

locals { source = "./${lower(var.flavour)}" }

terraform {
  backend "local" {
    path = "${local.state}.tfstate"
  }
}

locals { state = "terraform" }

module "m" {
  source = local.source
}

output "from" { value = module.m.from }
