# Now it is sensitive.
variable "word" {
  default   = "quince"
  sensitive = true
}

resource "terraform_data" "a" {
  input = { word = var.word }
}

resource "null_resource" "b" {
  triggers = { word = var.word }
}

output "word" {
  value     = null_resource.b.triggers.word
  sensitive = true
}
