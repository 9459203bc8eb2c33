mock_provider "random" {
  mock_resource "random_pet" {
    defaults = { id = "mocked" }
  }
}

mock_provider "random" {
  alias = "other"
  mock_resource "random_pet" {
    defaults = { id = "other" }
  }
}

mock_provider "local" {
  mock_data "local_file" {
    defaults = { content = "mocked" }
  }
}

run "at_plan" {
  command = plan
  assert {
    condition     = random_pet.main.id == "mocked" && data.local_file.note.content == "mocked"
    error_message = "It does not hold."
  }
}

run "alias" {
  command = plan
  providers = {
    random = random.other
    local  = local
  }
  assert {
    condition     = output.pet == "other"
    error_message = "It does not hold."
  }
}

run "override_wins" {
  command = plan
  override_resource {
    target = random_pet.main
    values = { id = "overridden" }
  }
  assert {
    condition     = output.pet == "overridden"
    error_message = "It does not hold."
  }
}

run "generated" {
  assert {
    condition     = random_pet.main.length == 0 && random_pet.main.separator != "" && random_pet.main.keepers == null
    error_message = "It does not hold."
  }
}

run "wrong" {
  assert {
    condition     = output.pet == "real"
    error_message = "It does not hold."
  }
}
