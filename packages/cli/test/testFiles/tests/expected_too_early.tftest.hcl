run "cannot_apply" {
  variables {
    name = "invalid"
  }
  expect_failures = [var.name]
}
