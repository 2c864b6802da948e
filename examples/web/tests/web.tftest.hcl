# Run with -mock to need no cloud.

variables {
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}

run "two_servers" {
  template     = "web.yaml"
  environments = ["site.yaml"]

  assert {
    condition     = length(distinct(output.urls)) == 2
    error_message = "Each server needs a URL of its own."
  }
  assert {
    condition     = resource["nodes/1/address"].properties.port_id == resource["nodes/1/port"].id
    error_message = "A floating IP must point at its own server's port."
  }
}

run "grows_at_the_end" {
  template     = "web.yaml"
  environments = ["site.yaml"]

  variables {
    count = 3
  }

  assert {
    condition     = length(output.urls) == 3 && slice(output.urls, 0, 2) == run.two_servers.urls
    error_message = "Growing must leave the first servers as they were."
  }
}
