# What count or a condition guards is not an error, and searches in large
# collections give what they give in small ones.
variable "absent" {
  type    = object({ name = string })
  default = null
}

locals {
  list = [for i in range(12) : "e${i}"]
  map  = { for i, e in local.list : e => i }
}

resource "terraform_data" "guarded" {
  count = var.absent == null ? 0 : 1
  input = var.absent.name
}

resource "terraform_data" "source" {
  count = 10
}

resource "terraform_data" "search" {
  count = 3
  input = [
    element(terraform_data.source[*].id, count.index + 9),
    lookup(local.map, "e${count.index * 7}", -1),
    lookup({ for i, s in terraform_data.source : i => i == 9 ? s.id : "known" }, count.index),
    contains(local.list, "e${count.index * 7}"),
  ]
}
