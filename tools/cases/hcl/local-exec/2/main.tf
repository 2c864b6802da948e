# A destroy provisioner that fails keeps the object.
variable "token" {
  default   = "quince-77"
  sensitive = true
}

resource "terraform_data" "job" {
  count = 0
  input = "in"

  provisioner "local-exec" {
    command     = "echo $WHO ${count.index} ${self.output} >> trace"
    working_dir = "out"
    environment = { WHO = "first", UNSET = null }
  }

  provisioner "local-exec" {
    command    = "exit 3"
    on_failure = continue
  }

  provisioner "local-exec" {
    interpreter = ["sh", "-c", "echo $0 | tee -a out/trace"]
    command     = var.token
  }

  provisioner "local-exec" {
    when    = destroy
    command = "false"
  }
}
