# What a module for a real service looks like: a GKE control plane. No test applies it.
# Give the workspace Google credentials, and set refreshInterval to 30m: the access token lasts an hour.

terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "~> 6.0" }
  }
}

# The provider passes these three.
variable "cluster_name" {
  type = string
}

variable "kubernetes_version" {
  type = string
}

variable "cluster_network" {
  type    = object({ pod_cidr_blocks = optional(list(string), []), service_cidr_blocks = optional(list(string), []) })
  default = {}
}

# These come from spec.variables.
variable "project" {
  type = string
}

variable "location" {
  type = string
}

resource "google_container_cluster" "this" {
  name                     = var.cluster_name
  project                  = var.project
  location                 = var.location
  min_master_version       = trimprefix(var.kubernetes_version, "v")
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  ip_allocation_policy {
    cluster_ipv4_cidr_block  = one(var.cluster_network.pod_cidr_blocks)
    services_ipv4_cidr_block = one(var.cluster_network.service_cidr_blocks)
  }
}

data "google_client_config" "this" {}

output "control_plane_endpoint_host" {
  value = google_container_cluster.this.endpoint
}

output "control_plane_endpoint_port" {
  value = 443
}

# Cluster API runs no credential plugins, so the token is in the file.
output "kubeconfig" {
  sensitive = true
  value = yamlencode({
    apiVersion      = "v1"
    kind            = "Config"
    current-context = var.cluster_name
    contexts        = [{ name = var.cluster_name, context = { cluster = var.cluster_name, user = "admin" } }]
    users           = [{ name = "admin", user = { token = data.google_client_config.this.access_token } }]
    clusters = [{
      name = var.cluster_name
      cluster = {
        server                     = "https://${google_container_cluster.this.endpoint}"
        certificate-authority-data = google_container_cluster.this.master_auth[0].cluster_ca_certificate
      }
    }]
  })
}
