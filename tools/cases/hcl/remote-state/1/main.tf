# terraform_remote_state reads another state's outputs, with defaults.
data "terraform_remote_state" "other" {
  backend  = "local"
  config   = { path = "other.json" }
  defaults = { zone = "default", size = 1 }
}

output "read" { value = data.terraform_remote_state.other.outputs }
