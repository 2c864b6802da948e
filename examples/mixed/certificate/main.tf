# An ordinary Terraform module, which site.yaml uses as a type.

terraform {
  required_providers {
    tls = { source = "hashicorp/tls" }
  }
}

variable "host" {
  type = string
}

resource "tls_private_key" "site" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}

resource "tls_self_signed_cert" "site" {
  private_key_pem       = tls_private_key.site.private_key_pem
  dns_names             = [var.host]
  validity_period_hours = 24 * 365
  allowed_uses          = ["digital_signature", "server_auth"]

  subject {
    common_name = var.host
  }
}

output "pem" {
  value = tls_self_signed_cert.site.cert_pem
}

output "private_key" {
  value     = tls_private_key.site.private_key_pem
  sensitive = true
}
