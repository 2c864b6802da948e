# A check's read that fails in the plan is tried again after the changes.
resource "local_file" "page" {
  filename = "out/page"
  content  = "up"
}

check "health" {
  data "local_file" "probe" {
    filename = "out/page"
  }

  assert {
    condition     = data.local_file.probe.content == "up"
    error_message = "The page is down."
  }
}
