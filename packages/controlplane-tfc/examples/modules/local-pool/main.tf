# Stands for a managed node pool, and needs no provider and no cloud. The demo and the tests use it.

variable "cluster_name" {
  type = string
}

variable "pool_name" {
  type = string
}

variable "replicas" {
  type = number
}

resource "terraform_data" "node" {
  count = var.replicas
  input = "local://${var.cluster_name}/${var.pool_name}-${count.index}"
}

output "provider_id_list" {
  value = terraform_data.node[*].output
}
