# Moves chain, and an object leaves its module before the module moves.
module "new" {
  source   = "./m"
  for_each = toset(["a", "b"])
}

resource "terraform_data" "left" {}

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
