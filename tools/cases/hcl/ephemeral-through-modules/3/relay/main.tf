variable "value" { ephemeral = true }

output "value" {
  value     = var.value
  ephemeral = true
}
