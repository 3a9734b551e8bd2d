# Stands for a managed cluster, and needs no provider and no cloud. The demo and the tests use it.

variable "cluster_name" {
  type = string
}

variable "kubernetes_version" {
  type = string
}

variable "cluster_network" {
  type    = object({ api_server_port = optional(number, 6443) })
  default = {}
}

variable "host" {
  type    = string
  default = "127.0.0.1"
}

variable "kubeconfig" {
  description = "The kubeconfig of a cluster that really exists, to hand on."
  type        = string
  default     = null
  sensitive   = true
}

resource "terraform_data" "cluster" {
  input = { name = var.cluster_name, version = var.kubernetes_version, host = var.host }
}

output "control_plane_endpoint_host" {
  value = terraform_data.cluster.output.host
}

output "control_plane_endpoint_port" {
  value = var.cluster_network.api_server_port
}

output "kubeconfig" {
  sensitive = true
  value = coalesce(var.kubeconfig, yamlencode({
    apiVersion      = "v1"
    kind            = "Config"
    current-context = var.cluster_name
    clusters        = [{ name = var.cluster_name, cluster = { server = "https://${var.host}:${var.cluster_network.api_server_port}" } }]
    users           = [{ name = "admin", user = { token = terraform_data.cluster.id } }]
    contexts        = [{ name = var.cluster_name, context = { cluster = var.cluster_name, user = "admin" } }]
  }))
}
