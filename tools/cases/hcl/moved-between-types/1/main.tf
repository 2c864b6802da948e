# The provider converts an object that moves to another type.
resource "null_resource" "old" {
  triggers = { release = "v1" }
}
