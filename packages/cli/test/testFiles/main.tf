terraform {
  required_providers {
    random = { source = "hashicorp/random" }
    local  = { source = "hashicorp/local" }
  }
}

variable "name" {
  default = "default"
  validation {
    condition     = var.name != "invalid"
    error_message = "Refused."
  }
}

variable "from_flag" {
  default = "default"
}

variable "from_file" {
  default = "default"
}

variable "from_auto" {
  default = "default"
}

variable "from_nearby" {
  default = "default"
}

variable "size" {
  type    = number
  default = 2
}

locals {
  loud = upper(var.name)
}

resource "random_pet" "main" {
  prefix = var.name
}

resource "terraform_data" "each" {
  count = var.size
  input = "${var.name}-${count.index}"
}

resource "terraform_data" "guarded" {
  input = var.name
  lifecycle {
    precondition {
      condition     = var.name != "early"
      error_message = "Refused."
    }
    postcondition {
      condition     = self.output != "late"
      error_message = "Refused."
    }
  }
}

data "local_file" "note" {
  filename = "${path.module}/note.txt"
}

module "child" {
  source = "./child"
  name   = var.name
}

check "name" {
  assert {
    condition     = var.name != "unhealthy"
    error_message = "Refused."
  }
}

check "known" {
  assert {
    condition     = var.name == "undecided" ? terraform_data.guarded.id != "" : true
    error_message = "Refused."
  }
}

output "pet" {
  value = random_pet.main.id
}

output "id" {
  value = terraform_data.guarded.id
}

output "name" {
  value = var.name
  precondition {
    condition     = var.name != "hidden"
    error_message = "Refused."
  }
}
