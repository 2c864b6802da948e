output "from" { value = path.module }
