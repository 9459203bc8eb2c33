# Uses only the built-in provider, so it needs neither a network nor an account.

variable "names" {
  type    = set(string)
  default = ["ada", "grace"]
}

resource "terraform_data" "greeting" {
  for_each = var.names
  input    = "Hello, ${title(each.key)}!"
}

output "greetings" {
  value = [for greeting in terraform_data.greeting : greeting.output]
}
