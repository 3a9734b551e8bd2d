# The label is all that an import needs. On a Namespace it imports every Cluster there.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
  labels:
    cluster-api.cattle.io/rancher-auto-import: 'true'
    environment: staging # copied to Rancher
  annotations:
    cluster-api.cattle.io/cluster-description: The demo cluster
spec:
  controlPlaneRef: # any control plane provider's
    apiGroup: controlplane.cluster.x-k8s.io
    kind: HostedControlPlane
    name: demo
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: HostedControlPlane
metadata:
  name: demo
spec: {}
