variable "owner" {
  type = string
}

resource "terraform_data" "badge" {
  input = upper(var.owner)
}
