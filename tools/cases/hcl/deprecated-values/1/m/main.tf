variable "old" {
  default    = null
  deprecated = "Set new instead."
}

output "old" {
  value      = var.old
  deprecated = "Read new instead."
}
