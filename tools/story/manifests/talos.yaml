apiVersion: v1
kind: Secret
metadata:
  name: azure-password
stringData:
  clientSecret: any-will-do
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: azure
spec:
  type: ServicePrincipal
  tenantID: 00000000-0000-0000-0000-000000000000
  clientID: 00000000-0000-0000-0000-000000000000
  clientSecret: { name: azure-password }
  allowedNamespaces: {}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: talos
spec:
  location: westeurope
  subscriptionID: 00000000-0000-0000-0000-000000000000
  identityRef: { kind: AzureClusterIdentity, name: azure }
  networkSpec: { disableSSH: true }
---
# Stands for the Talos control plane provider's object. The story sets its status.
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: HostedControlPlane
metadata:
  name: talos
spec: {}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: talos
  labels:
    cluster-api.cattle.io/rancher-auto-import: 'true'
  annotations:
    talos.bootstrap.cluster.x-k8s.io/default-talos-version: v1.12
    talos.bootstrap.cluster.x-k8s.io/patch-secrets: site-outputs/talos_patch
spec:
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: talos }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: HostedControlPlane, name: talos }
