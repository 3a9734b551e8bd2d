# Both workspaces must exist, and so must the Secret with the API token.
# Set a module version to the empty string unless the module is from a registry.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  controlPlaneRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: TFCManagedControlPlane
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: TFCManagedControlPlane
metadata:
  name: ${CLUSTER_NAME}
spec:
  organization: '${TFE_ORGANIZATION}'
  workspace: ${CLUSTER_NAME}-cluster
  token:
    secretKeyRef:
      name: ${TFE_TOKEN_SECRET:=terraform-cloud-token}
      key: value
  module:
    source: '${CLUSTER_MODULE_SOURCE}'
    version: '${CLUSTER_MODULE_VERSION}'
  version: '${KUBERNETES_VERSION}'
  autoApply: ${TFE_AUTO_APPLY:=true}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      bootstrap:
        dataSecretName: ''
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: TFCManagedMachinePool
        name: ${CLUSTER_NAME}-workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: TFCManagedMachinePool
metadata:
  name: ${CLUSTER_NAME}-workers
spec:
  organization: '${TFE_ORGANIZATION}'
  workspace: ${CLUSTER_NAME}-workers
  token:
    secretKeyRef:
      name: ${TFE_TOKEN_SECRET:=terraform-cloud-token}
      key: value
  module:
    source: '${POOL_MODULE_SOURCE}'
    version: '${POOL_MODULE_VERSION}'
  autoApply: ${TFE_AUTO_APPLY:=true}
