# A scale set of Talos workers, for the cluster of talos-cluster.yaml.
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: demo-pool
spec:
  clusterName: demo
  replicas: 2
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: TalosConfig
          name: demo-pool
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachinePool
        name: demo-pool
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfig
metadata:
  name: demo-pool
spec:
  generateType: worker
  talosVersion: v1.12
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: demo-pool
spec:
  location: westeurope
  template:
    vmSize: Standard_D2s_v3
    osDisk: { diskSizeGB: 64 }
    image:
      id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/images/providers/Microsoft.Compute/images/talos
