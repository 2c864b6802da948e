resource "local_file" "f" {
  filename = "out/kept"
  content  = "still here"
}
