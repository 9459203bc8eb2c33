run "false_at_plan" {
  command = plan
  assert {
    condition     = var.name == "other"
    error_message = "It does not hold."
  }
}

run "false_at_apply" {
  assert {
    condition     = output.pet == ""
    error_message = "It does not hold."
  }
  assert {
    condition     = output.pet != ""
    error_message = "It does not hold."
  }
}

run "carries_on" {
  command = plan
  assert {
    condition     = output.pet != ""
    error_message = "It does not hold."
  }
}

run "unknown" {
  command = plan
  variables {
    name = "new"
  }
  assert {
    condition     = random_pet.main.id != ""
    error_message = "It does not hold."
  }
}

run "after_error" {
}
