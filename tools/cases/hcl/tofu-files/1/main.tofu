output "from" { value = "tofu" }
