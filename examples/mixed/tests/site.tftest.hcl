mock_provider "local" {}

run "certificate_names_the_host" {
  template = "site.yaml"

  variables {
    domain = "example.net"
  }

  assert {
    condition     = endswith(output.host, ".example.net")
    error_message = "The host is not in the domain."
  }

  assert {
    condition     = resource["certificate/tls_self_signed_cert.site"].dns_names[0] == output.host
    error_message = "The certificate is for another host."
  }
}
