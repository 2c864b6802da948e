variable "peer" {}

resource "terraform_data" "own" {}

resource "terraform_data" "link" {
  input = var.peer
}

output "own" { value = terraform_data.own.id }
output "link" { value = terraform_data.link.output }
