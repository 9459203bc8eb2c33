run "other" {
  command = plan
  variables {
    name = "early"
  }
  expect_failures = [var.name]
}
