run "at_apply" {
  variables {
    name = "unhealthy"
  }
}
