mock_provider "random" {
  mock_resource "random_pet" {
    defaults = { length = "long" }
  }
}

run "does_not_fit" {
}
