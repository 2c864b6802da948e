variable "value" {}

output "value" {
  value     = var.value
  ephemeral = true
}
