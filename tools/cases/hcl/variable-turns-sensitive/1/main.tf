# A value that only becomes sensitive is an update, which calls no provider.
variable "word" {
  default   = "quince"
  sensitive = false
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
