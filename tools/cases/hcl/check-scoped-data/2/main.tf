# The assertion fails.
resource "local_file" "page" {
  filename = "out/page"
  content  = "down"
}

check "health" {
  data "local_file" "probe" {
    filename = local_file.page.filename
  }

  assert {
    condition     = data.local_file.probe.content == "up"
    error_message = "The page is down."
  }
}
