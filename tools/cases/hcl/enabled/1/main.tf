# A block with count = 1 becomes one with enabled, and keeps its object.
resource "terraform_data" "a" {
  count = 1
}

module "m" {
  source = "./m"
  count  = 1
}
