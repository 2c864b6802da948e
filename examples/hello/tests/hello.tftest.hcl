run "greets_the_world" {
  template = "hello.yaml"

  assert {
    condition     = output.greeting == "Hello, world!"
    error_message = "The default greeting is wrong."
  }
}

run "keeps_the_password_when_the_team_changes" {
  template = "hello.yaml"

  variables {
    names = ["Ada", "Grace"]
  }

  assert {
    condition     = output.greeting == "Hello, Ada! Hello, Grace!"
    error_message = "Each name must be greeted, in order."
  }
  assert {
    condition     = output.password == run.greets_the_world.password
    error_message = "The password was generated again."
  }
}

run "refuses_a_short_password" {
  command  = plan
  template = "hello.yaml"

  variables {
    password_length = 4
  }

  expect_failures = [var.password_length]
}
