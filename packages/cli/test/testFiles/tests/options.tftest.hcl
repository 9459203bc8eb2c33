run "target" {
  plan_options {
    target = [terraform_data.each[0]]
  }
  assert {
    condition     = terraform_data.each[0].output == "default-0"
    error_message = "It does not hold."
  }
}

run "whole" {
}

run "same" {
  plan_options {
    refresh = false
  }
  variables {
    from_flag = run.whole.id
  }
  assert {
    condition     = output.id == var.from_flag
    error_message = "It does not hold."
  }
}

run "replace" {
  plan_options {
    replace = [terraform_data.guarded]
  }
  variables {
    from_flag = run.same.id
  }
  assert {
    condition     = output.id != var.from_flag
    error_message = "It does not hold."
  }
}

run "refresh_only" {
  plan_options {
    mode = refresh-only
  }
  variables {
    name = "other"
  }
  assert {
    condition     = terraform_data.guarded.output == "default"
    error_message = "It does not hold."
  }
}
