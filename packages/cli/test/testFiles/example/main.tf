module "whole" {
  source = "../"
  name   = "example"
}
