resource "terraform_data" "first" {}

resource "terraform_data" "leaver" {}
