variables {
  environments = ["test"]
}

run "writes_the_settings" {
  assert {
    condition     = strcontains(file(output.files.test), "TOKEN=${random_password.token["test"].result}")
    error_message = "The file lacks its token."
  }
}

run "a_new_environment_gets_its_own_token" {
  variables {
    environments = ["test", "other"]
  }

  assert {
    condition     = random_password.token["test"].result != random_password.token["other"].result
    error_message = "Two environments share a token."
  }
}
