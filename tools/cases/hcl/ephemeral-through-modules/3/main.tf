# Nothing has changed.
ephemeral "tls_private_key" "key" {
  algorithm = "ED25519"
}

module "relay" {
  source = "./relay"
  value  = ephemeral.tls_private_key.key.private_key_pem
}

resource "terraform_data" "user" {
  input = ephemeralasnull({ public = "yes", private = module.relay.value })

  provisioner "local-exec" {
    command     = "echo \"$KEY\" | head -1 >> out/trace; echo ${terraform.applying} >> out/trace"
    environment = { KEY = module.relay.value }
  }
}
