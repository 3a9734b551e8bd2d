variable "folder" {
  type    = string
  default = "/tmp"
}

variable "greeting" {
  type = string
}

resource "random_pet" "name" {}

resource "local_file" "greeting" {
  filename = "${var.folder}/greeting.txt"
  content  = "${var.greeting}, ${random_pet.name.id}!"
}

output "name" {
  value = random_pet.name.id
}
