# The new dependent goes first.
resource "terraform_data" "base" {
  provisioner "local-exec" {
    when    = destroy
    command = "echo base >> out/trace"
  }
}

resource "terraform_data" "user" {
  depends_on = [terraform_data.base]

  provisioner "local-exec" {
    when    = destroy
    command = "sleep 0.2; echo user >> out/trace"
  }
}
