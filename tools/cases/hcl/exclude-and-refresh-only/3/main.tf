# -refresh-only records a loss, and repairs nothing.
resource "local_file" "a" {
  filename = "out/a"
  content  = "a"
}

resource "terraform_data" "b" {
  input = local_file.a.content
}

resource "terraform_data" "c" {
  input = terraform_data.b.output
}

output "c" { value = terraform_data.c.output }
