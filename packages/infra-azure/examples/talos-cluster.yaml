# Two Talos machines on Azure. Put in your own tenant, client, password, subscription and image.
apiVersion: v1
kind: Secret
metadata:
  name: azure-password
  labels:
    clusterctl.cluster.x-k8s.io/move: ''
stringData:
  clientSecret: replace-me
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
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    name: demo
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: demo
spec:
  location: westeurope
  subscriptionID: 00000000-0000-0000-0000-000000000000
  identityRef: { kind: AzureClusterIdentity, name: azure }
  networkSpec:
    disableSSH: true
    # A probe of its own, since Talos must be reached before there is an API server.
    additionalAPIServerLBPorts:
      - name: talos
        port: 50000
        probe: Tcp
    subnets:
      - name: control-plane
        role: control-plane
        securityGroup:
          securityRules:
            - name: allow_talos
              description: Allow the Talos API
              direction: Inbound
              protocol: Tcp
              priority: 2202
              source: '*'
              destinationPorts: '50000'
      - name: nodes
        role: node
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-cp-1
  labels:
    cluster.x-k8s.io/control-plane: ''
spec:
  clusterName: demo
  version: v1.34.3
  bootstrap:
    configRef:
      apiGroup: bootstrap.cluster.x-k8s.io
      kind: TalosConfig
      name: demo-cp-1
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    name: demo-cp-1
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfig
metadata:
  name: demo-cp-1
spec:
  generateType: controlplane
  talosVersion: v1.12
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: demo-cp-1
spec:
  vmSize: Standard_D2s_v3
  osDisk: { diskSizeGB: 64 }
  disableExtensionOperations: true
  image:
    id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/images/providers/Microsoft.Compute/images/talos
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: demo-worker-1
spec:
  clusterName: demo
  version: v1.34.3
  bootstrap:
    configRef:
      apiGroup: bootstrap.cluster.x-k8s.io
      kind: TalosConfig
      name: demo-worker-1
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureMachine
    name: demo-worker-1
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfig
metadata:
  name: demo-worker-1
spec:
  generateType: worker
  talosVersion: v1.12
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachine
metadata:
  name: demo-worker-1
spec:
  vmSize: Standard_D2s_v3
  osDisk: { diskSizeGB: 64 }
  disableExtensionOperations: true
  image:
    id: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/images/providers/Microsoft.Compute/images/talos
