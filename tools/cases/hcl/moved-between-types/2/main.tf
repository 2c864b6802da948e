# Nothing is replaced.
resource "terraform_data" "new" {
  triggers_replace = { release = "v1" }
}

moved {
  from = null_resource.old
  to   = terraform_data.new
}
