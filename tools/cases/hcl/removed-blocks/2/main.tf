# The file stays, and the provisioner sees the object and its key.
removed {
  from = module.kept
  lifecycle { destroy = false }
}

removed {
  from = terraform_data.gone
  lifecycle { destroy = true }
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${each.key} ${self.input} >> out/trace"
  }
}
