# Sensitivity follows a value through modules and dynamic blocks.
variable "parts" {
  default   = ["quince-77"]
  sensitive = true
}

module "m" {
  source = "./m"
  value  = { open = "plain", closed = var.parts[0] }
}

resource "terraform_data" "user" {
  input = module.m
}

data "cloudinit_config" "c" {
  gzip          = false
  base64_encode = false
  dynamic "part" {
    for_each = var.parts
    content { content = part.value }
  }
}

resource "terraform_data" "parts" {
  triggers_replace = data.cloudinit_config.c.part[0].content
}
