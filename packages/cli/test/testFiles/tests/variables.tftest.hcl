variables {
  name      = "in-${var.from_flag}"
  from_file = "in-file"
}

run "file_level" {
  command = plan
  assert {
    condition     = var.name == "in-flag" && local.loud == "IN-FLAG" && var.from_nearby == "nearby" && var.from_file == "in-file"
    error_message = "It does not hold."
  }
}

run "run_level" {
  variables {
    name = "in-${var.from_flag}-run"
    size = "3"
  }
  assert {
    condition     = output.name == "in-flag-run"
    error_message = "It does not hold."
  }
  assert {
    condition     = length(terraform_data.each) == 3 && terraform_data.each[2].output == "in-flag-run-2"
    error_message = "It does not hold."
  }
  assert {
    condition     = module.child.echo == var.name
    error_message = "It does not hold."
  }
  assert {
    condition     = data.local_file.note.content == "real\n"
    error_message = "It does not hold."
  }
}

run "earlier_output" {
  command = plan
  variables {
    name = run.run_level.name
  }
  assert {
    condition     = random_pet.main.prefix == "in-flag-run" && random_pet.main.id != ""
    error_message = "It does not hold."
  }
}

run "wrong_type" {
  command = plan
  variables {
    size = "many"
  }
}

run "after_error" {
  command = plan
}
