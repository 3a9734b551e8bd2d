# The module builds nothing real, so it hands on the kubeconfig of an API server that the story has started.
apiVersion: v1
kind: Secret
metadata:
  name: managed-inputs
stringData:
  token: ${TOKEN}
  kubeconfig: ${KUBECONFIG}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: TFCManagedControlPlane
metadata:
  name: managed
spec:
  organization: sandbox
  workspace: managed
  token:
    secretKeyRef: { name: managed-inputs, key: token }
  module:
    source: ${MODULE}
  version: '1.34'
  autoApply: true
  variables:
    - name: host
      valueFrom:
        secretKeyRef: { name: site-outputs, key: api_host }
    - name: kubeconfig
      valueFrom:
        secretKeyRef: { name: managed-inputs, key: kubeconfig }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: managed
  labels:
    cluster-api.cattle.io/rancher-auto-import: 'true'
spec:
  controlPlaneRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: TFCManagedControlPlane, name: managed }
