# OpenTofu 1.11 keeps these overrides for the files that follow, so this one is named to come last.
override_resource {
  target = random_pet.main
  values = { id = "file" }
}

override_data {
  target = data.local_file.note
  values = { content = "file" }
}

run "run_wins" {
  command = plan
  override_data {
    target = data.local_file.note
    values = { content = "run" }
  }
  assert {
    condition     = data.local_file.note.content == "run"
    error_message = "It does not hold."
  }
}

run "module" {
  command = plan
  override_module {
    target  = module.child
    outputs = { echo = "stub" }
  }
  assert {
    condition     = module.child.echo == "stub" && module.child.fixed == null
    error_message = "It does not hold."
  }
}

run "file_level" {
  override_resource {
    target = module.child.terraform_data.inner
    values = { output = "inner" }
  }
  assert {
    condition     = output.pet == "file" && data.local_file.note.content == "file" && module.child.echo == "inner"
    error_message = "It does not hold."
  }
}
