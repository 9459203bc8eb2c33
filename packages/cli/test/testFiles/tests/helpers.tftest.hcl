run "setup" {
  module {
    source = "./setup"
  }
  assert {
    condition     = output.folder == "setup"
    error_message = "It does not hold."
  }
}

run "main" {
  variables {
    name = run.setup.word
  }
  assert {
    condition     = output.name == "set-up"
    error_message = "It does not hold."
  }
}

run "same_state" {
  command = plan
  module {
    source = "./setup"
  }
  variables {
    word = run.setup.word
  }
  assert {
    condition     = output.id != ""
    error_message = "It does not hold."
  }
}

run "calls_root" {
  module {
    source = "./example"
  }
  assert {
    condition     = module.whole.name == "example"
    error_message = "It does not hold."
  }
}
