# Every value changes.
locals { v = "two" }

resource "null_resource" "key_added" {
  triggers = local.v == "one" ? null : { extra = local.v }
  lifecycle { ignore_changes = [triggers["extra"]] }
}

resource "null_resource" "key_removed" {
  triggers = merge({ kept = 1 }, local.v == "one" ? { extra = 1 } : {})
  lifecycle { ignore_changes = [triggers["extra"]] }
}

resource "null_resource" "key_as_attribute" {
  triggers = { name = local.v }
  lifecycle { ignore_changes = [triggers.name] }
}

resource "terraform_data" "object" {
  input = { a = { b = local.v }, list = [local.v, 2] }
  lifecycle { ignore_changes = [input.a.b, input.list[0]] }
}

resource "terraform_data" "attribute_as_key" {
  input = { a = local.v }
  lifecycle { ignore_changes = [input["a"]] }
}
