terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

variable "name" {
  type    = string
  default = "shop"
}

variable "cidr_block" {
  type    = string
  default = "10.0.0.0/16"

  validation {
    condition     = can(cidrsubnet(var.cidr_block, 8, 3))
    error_message = "The network must have room for four subnets."
  }
}

variable "services" {
  type    = set(string)
  default = ["cart", "catalog", "checkout", "search"]
}

variable "log_days" {
  type    = number
  default = 14
}

variable "table_key" {
  type    = string
  default = "order_id"
}

variable "api_token" {
  type      = string
  sensitive = true
}
