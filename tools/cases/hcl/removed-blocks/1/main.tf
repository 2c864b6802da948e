# A removed block forgets a module, or destroys a resource with a provisioner.
resource "terraform_data" "gone" {
  for_each = toset(["a"])
  input    = "payload"
}

module "kept" {
  source = "./m"
  count  = 2
}
