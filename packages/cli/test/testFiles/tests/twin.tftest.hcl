run "shadowed" {
  command = plan
  assert {
    condition     = var.name == "never"
    error_message = "It does not hold."
  }
}
