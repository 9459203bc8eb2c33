run "precedence" {
  command = plan
  assert {
    condition     = var.from_flag == "flag" && var.from_file == "file" && var.from_auto == "auto"
    error_message = "It does not hold."
  }
}
