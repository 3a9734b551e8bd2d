# Picks a name for the site, which both clusters then use.

variable "folder" {
  type = string
}

resource "random_pet" "site" {}

resource "local_file" "record" {
  filename = "${var.folder}/site.txt"
  content  = random_pet.site.id
}

output "name" {
  value = random_pet.site.id
}

output "talos_patch" {
  value = yamlencode({ machine = { nodeLabels = { "example.com/site" = random_pet.site.id } } })
}

output "api_host" {
  value = "api.${random_pet.site.id}.example"
}
