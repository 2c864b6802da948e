resource "terraform_data" "results" {
  input = local.results
}

output "results" {
  value     = local.results
  sensitive = true
}

resource "terraform_data" "unknown" {}

locals {
  text   = terraform_data.unknown.id
  number = length(terraform_data.unknown.id)
  flag   = local.text == ""
  list   = split(",", local.text)
}
