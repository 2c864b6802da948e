# The variable picks another module.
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
