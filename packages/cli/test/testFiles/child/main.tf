variable "name" {}

resource "terraform_data" "inner" {
  input = var.name
}

output "echo" {
  value = terraform_data.inner.output
}

output "fixed" {
  value = "real"
}
