# The objects go first.
variable "sites" { default = ["east"] }

provider "null" {
  alias    = "by_site"
  for_each = toset(["east", "west"])
}

resource "null_resource" "direct" {
  for_each = toset(var.sites)
  provider = null.by_site[each.key]
}

module "site" {
  source    = "./site"
  for_each  = toset(var.sites)
  providers = { null = null.by_site[each.key] }
}
