# Only the top goes.
resource "terraform_data" "base" {
  input = "base"
}

resource "terraform_data" "middle" {
  input = terraform_data.base.output
}

resource "terraform_data" "top" {
  input = terraform_data.middle.output
}

output "base" { value = terraform_data.base.output }
output "top" { value = terraform_data.top.output }
