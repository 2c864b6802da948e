# A destroy with -exclude spares the resource and what it depends on.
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
