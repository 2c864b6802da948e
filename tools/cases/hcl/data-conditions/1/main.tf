# A data source with conditions waits for any pending change before it.
resource "local_file" "f" {
  filename = "out/f"
  content  = "one"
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
