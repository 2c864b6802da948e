# A dependency that was declared after the last apply still orders the deletes.
resource "terraform_data" "base" {
  provisioner "local-exec" {
    when    = destroy
    command = "echo base >> out/trace"
  }
}

resource "terraform_data" "user" {
  provisioner "local-exec" {
    when    = destroy
    command = "sleep 0.2; echo user >> out/trace"
  }
}
