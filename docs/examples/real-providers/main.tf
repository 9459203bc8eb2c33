terraform {
  required_providers {
    local  = { source = "hashicorp/local" }
    random = { source = "hashicorp/random" }
    tls    = { source = "hashicorp/tls" }
  }
}

variable "services" {
  description = "Each one gets a certificate and a settings file."
  type        = set(string)
  default     = ["api", "web"]
}

variable "domain" {
  type    = string
  default = "example.test"
}

resource "random_pet" "cluster" {}

resource "tls_private_key" "authority" {
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "authority" {
  private_key_pem       = tls_private_key.authority.private_key_pem
  is_ca_certificate     = true
  validity_period_hours = 24 * 365
  allowed_uses          = ["cert_signing"]

  subject {
    common_name = "${random_pet.cluster.id} authority"
  }
}

resource "tls_private_key" "service" {
  for_each  = var.services
  algorithm = "ED25519"
}

resource "tls_cert_request" "service" {
  for_each        = tls_private_key.service
  private_key_pem = each.value.private_key_pem
  dns_names       = ["${each.key}.${var.domain}"]
}

resource "tls_locally_signed_cert" "service" {
  for_each              = tls_cert_request.service
  cert_request_pem      = each.value.cert_request_pem
  ca_private_key_pem    = tls_private_key.authority.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.authority.cert_pem
  validity_period_hours = 24 * 30
  allowed_uses          = ["digital_signature", "server_auth"]

  lifecycle {
    create_before_destroy = true
  }
}

resource "random_password" "database" {
  length = 24
}

resource "local_sensitive_file" "settings" {
  for_each = var.services
  filename = "out/${each.key}.json"
  content = jsonencode({
    certificate       = tls_locally_signed_cert.service[each.key].cert_pem
    private_key       = tls_private_key.service[each.key].private_key_pem
    database_password = random_password.database.result
  })
}

resource "local_file" "authority" {
  filename = "out/authority.pem"
  content  = tls_self_signed_cert.authority.cert_pem
}

output "cluster" {
  value = random_pet.cluster.id
}

output "database_password" {
  value     = random_password.database.result
  sensitive = true
}
