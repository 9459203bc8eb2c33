run "preferred" {
  command = plan
}
