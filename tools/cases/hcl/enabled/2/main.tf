# Both objects move to addresses without a key.
locals { on = true }

resource "terraform_data" "a" {
  lifecycle { enabled = local.on }
}

module "m" {
  source = "./m"
  lifecycle { enabled = local.on }
}

output "ids" { value = [try(terraform_data.a.id, "off"), try(module.m.id, "off")] }
output "null" { value = [terraform_data.a == null, module.m == null] }
