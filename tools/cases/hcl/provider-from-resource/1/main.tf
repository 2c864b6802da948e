# A provider's configuration reads a resource, which must outlive the provider's objects.
resource "terraform_data" "settings" {
  input = false

  provisioner "local-exec" {
    when    = destroy
    command = "echo settings >> out/trace"
  }
}

provider "tls" {
  proxy {
    from_env = terraform_data.settings.output
  }
}

resource "tls_private_key" "key" {
  algorithm = "ED25519"

  provisioner "local-exec" {
    when    = destroy
    command = "sleep 0.2; echo key >> out/trace"
  }
}
