# The postcondition fails in the apply.
resource "local_file" "f" {
  filename = "out/f"
  content  = "bad"
}

locals { name = local_file.f.filename }

data "local_file" "checked" {
  filename = local.name

  lifecycle {
    postcondition {
      condition     = self.content != "bad"
      error_message = "Bad content."
    }
  }
}

output "read" { value = data.local_file.checked.content }
