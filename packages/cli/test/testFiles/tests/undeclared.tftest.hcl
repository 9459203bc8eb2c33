run "undeclared" {
  command = plan
  assert {
    condition     = random_pet.absent.id != ""
    error_message = "It does not hold."
  }
}
