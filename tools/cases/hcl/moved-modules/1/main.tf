# Objects move into, out of and along with modules.
resource "terraform_data" "loose" {}

module "old" {
  source = "./m"
  count  = 2
}
