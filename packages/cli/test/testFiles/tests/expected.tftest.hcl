run "variable" {
  command = plan
  variables {
    name = "invalid"
  }
  expect_failures = [var.name]
}

run "precondition" {
  command = plan
  variables {
    name = "early"
  }
  expect_failures = [terraform_data.guarded]
}

run "output" {
  command = plan
  variables {
    name = "hidden"
  }
  expect_failures = [output.name]
}

run "check_at_plan" {
  command = plan
  variables {
    name = "unhealthy"
  }
  expect_failures = [check.name]
}

run "check_undecided" {
  command = plan
  variables {
    name = "undecided"
  }
  expect_failures = [check.known]
}

run "check_at_apply" {
  variables {
    name = "unhealthy"
  }
  expect_failures = [check.name]
}

run "check_decided" {
  variables {
    name = "undecided"
  }
}

run "postcondition" {
  variables {
    name = "late"
  }
  expect_failures = [terraform_data.guarded]
  assert {
    condition     = var.name == "late"
    error_message = "It does not hold."
  }
}

run "mended" {
}

run "missing" {
  command         = plan
  expect_failures = [var.name]
}
