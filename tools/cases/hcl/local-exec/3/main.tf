# A misspelt argument is refused before anything changes.
variable "token" {
  default   = "quince-77"
  sensitive = true
}

resource "terraform_data" "job" {
  input = "in"

  provisioner "local-exec" {
    command     = "echo $WHO ${self.output} >> trace"
    workdir     = "out"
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
    command = "echo bye >> out/trace"
  }
}
