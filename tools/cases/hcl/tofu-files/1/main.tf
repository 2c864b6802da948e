# A .tofu file hides the .tf file of the same name.
output "from" { value = "tf" }
