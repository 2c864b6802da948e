variable "high" { type = number }

variable "low" {
  type = number
  validation {
    condition     = var.low < var.high
    error_message = "${var.low} is not below ${var.high}."
  }
}

resource "terraform_data" "r" {
  count = var.low
  input = count.index
  lifecycle {
    postcondition {
      condition     = self.output < 3
      error_message = "Too many."
    }
  }
}

output "span" {
  value = var.high - var.low
  precondition {
    condition     = var.low != 3
    error_message = "Not three."
  }
}
