apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfig
metadata:
  name: ${NAME}
spec:
  generateType: ${ROLE}
  hostname: { source: MachineName }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: ${NAME}
spec:
  vmSize: ${SIZE}
  osDisk: { diskSizeGB: 64 }
  disableExtensionOperations: true
  image:
    id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/images/providers/Microsoft.Compute/images/talos
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: ${NAME}
  labels: ${LABELS}
spec:
  clusterName: talos
  version: v1.34.3
  bootstrap:
    configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: TalosConfig, name: '${NAME}' }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachine, name: '${NAME}' }
