run "at_plan" {
  command = plan
  variables {
    name = "undecided"
  }
}
