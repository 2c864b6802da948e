# The watched attribute changes, and a new instance triggers nothing.
locals { values = { a = { x = 1, y = 2 }, b = { x = 2, y = 1 }, c = { x = 1, y = 1 } } }

resource "terraform_data" "source" {
  for_each = local.values
  input    = each.value
}

resource "terraform_data" "by_instance" {
  for_each = local.values
  lifecycle { replace_triggered_by = [terraform_data.source[each.key]] }
}

resource "terraform_data" "by_attribute" {
  for_each = local.values
  lifecycle { replace_triggered_by = [terraform_data.source[each.key].input.x] }
}

resource "terraform_data" "by_any" {
  lifecycle { replace_triggered_by = [terraform_data.source] }
}
