provider "random" {
  alias = "real"
}

mock_provider "random" {
  mock_resource "random_pet" {
    defaults = { id = "mocked" }
  }
}

run "real" {
  providers = { random = random.real }
  assert {
    condition     = startswith(output.pet, "default-")
    error_message = "It does not hold."
  }
}
