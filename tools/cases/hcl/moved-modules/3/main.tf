# A move from something that is still declared is refused.
module "new" {
  source   = "./m"
  for_each = toset(["a", "b"])
}

resource "terraform_data" "left" {}

moved {
  from = terraform_data.left
  to   = terraform_data.right
}

moved {
  from = module.old
  to   = module.new
}

moved {
  from = module.new[0]
  to   = module.new["a"]
}

moved {
  from = module.new[1]
  to   = module.new["b"]
}

moved {
  from = module.old[1].terraform_data.leaver
  to   = terraform_data.left
}
