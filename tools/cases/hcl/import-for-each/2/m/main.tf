resource "random_integer" "port" {
  count = 1
  min   = 1
  max   = 100
}
