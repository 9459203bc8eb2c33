variable "word" {
  default = "set-up"
}

resource "null_resource" "marker" {
  triggers = { word = var.word }
}

output "word" {
  value = null_resource.marker.triggers.word
}

output "id" {
  value = null_resource.marker.id
}

output "folder" {
  value = path.module
}
