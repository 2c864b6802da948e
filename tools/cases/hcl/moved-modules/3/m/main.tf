resource "terraform_data" "second" {}

moved {
  from = terraform_data.first
  to   = terraform_data.second
}
