# A managed cluster with one pool, each in a workspace of its own. Replace MODULES with where your modules are; in the
# sandbox, with the full path of the folder `modules` beside this file.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: managed
spec:
  controlPlaneRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: TFCManagedControlPlane, name: managed }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: TFCManagedControlPlane
metadata:
  name: managed
spec:
  organization: sandbox
  workspace: managed-cluster
  token:
    secretKeyRef: { name: terraform-cloud-token, key: value }
  module:
    source: MODULES/local-cluster
  version: '1.33'
  autoApply: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: managed-workers
spec:
  clusterName: managed
  replicas: 2
  template:
    spec:
      clusterName: managed
      bootstrap: { dataSecretName: '' }
      infrastructureRef:
        { apiGroup: infrastructure.cluster.x-k8s.io, kind: TFCManagedMachinePool, name: managed-workers }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: TFCManagedMachinePool
metadata:
  name: managed-workers
spec:
  organization: sandbox
  workspace: managed-workers
  token:
    secretKeyRef: { name: terraform-cloud-token, key: value }
  module:
    source: MODULES/local-pool
  autoApply: true
