variable "value" {}

output "same" { value = var.value }

output "hidden" {
  value     = var.value.open
  sensitive = true
}
