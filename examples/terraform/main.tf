# An ordinary Terraform configuration, with real providers and no cloud: it
# writes a settings file, with a generated token, for each environment.

terraform {
  required_providers {
    local  = { source = "hashicorp/local" }
    random = { source = "hashicorp/random" }
  }
}

variable "environments" {
  type    = set(string)
  default = ["staging", "production"]
}

resource "random_password" "token" {
  for_each = var.environments
  length   = 32
  special  = false
}

resource "local_sensitive_file" "settings" {
  for_each        = var.environments
  filename        = "${path.module}/out/${each.key}.env"
  file_permission = "0600"
  content = templatefile("${path.module}/settings.tftpl", {
    name  = each.key
    token = random_password.token[each.key].result
  })
}

output "files" {
  value = { for name, file in local_sensitive_file.settings : name => file.filename }
}
