# A Talos cluster. It needs the Talos bootstrap and control plane providers, and an image of Talos.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
  controlPlaneRef:
    apiGroup: controlplane.cluster.x-k8s.io
    kind: TalosControlPlane
    name: ${CLUSTER_NAME}-control-plane
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: AzureCluster
    name: ${CLUSTER_NAME}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureClusterIdentity
metadata:
  name: ${CLUSTER_IDENTITY_NAME:=cluster-identity}
spec:
  type: WorkloadIdentity
  tenantID: ${AZURE_TENANT_ID}
  clientID: ${AZURE_CLIENT_ID}
  allowedNamespaces:
    list:
      - ${NAMESPACE}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata:
  name: ${CLUSTER_NAME}
spec:
  location: ${AZURE_LOCATION}
  subscriptionID: ${AZURE_SUBSCRIPTION_ID}
  resourceGroup: ${AZURE_RESOURCE_GROUP:=${CLUSTER_NAME}}
  identityRef:
    kind: AzureClusterIdentity
    name: ${CLUSTER_IDENTITY_NAME:=cluster-identity}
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
              source: '${TALOS_API_SOURCE:=*}'
              destinationPorts: '50000'
      - name: nodes
        role: node
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT:=1}
  version: ${KUBERNETES_VERSION}
  infrastructureTemplate:
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
    kind: AzureMachineTemplate
    name: ${CLUSTER_NAME}-control-plane
  controlPlaneConfig:
    controlplane:
      generateType: controlplane
      talosVersion: ${TALOS_VERSION:=v1.12}
      strategicPatches:
        - |
          cluster:
            externalCloudProvider:
              enabled: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  template:
    spec:
      vmSize: ${AZURE_CONTROL_PLANE_MACHINE_TYPE:=Standard_D2s_v3}
      osDisk:
        diskSizeGB: 128
      identity: UserAssigned
      userAssignedIdentities:
        - providerID: ${AZURE_CLOUD_PROVIDER_IDENTITY_ID}
      image:
        id: ${AZURE_TALOS_IMAGE_ID}
      disableExtensionOperations: true
      # The control plane provider dials each machine itself.
      allocatePublicIP: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT:=2}
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap:
        configRef:
          apiGroup: bootstrap.cluster.x-k8s.io
          kind: TalosConfigTemplate
          name: ${CLUSTER_NAME}-md-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: ${CLUSTER_NAME}-md-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfigTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      generateType: worker
      talosVersion: ${TALOS_VERSION:=v1.12}
      strategicPatches:
        - |
          cluster:
            externalCloudProvider:
              enabled: true
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata:
  name: ${CLUSTER_NAME}-md-0
spec:
  template:
    spec:
      vmSize: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
      osDisk:
        diskSizeGB: 128
      identity: UserAssigned
      userAssignedIdentities:
        - providerID: ${AZURE_CLOUD_PROVIDER_IDENTITY_ID}
      image:
        id: ${AZURE_TALOS_IMAGE_ID}
      disableExtensionOperations: true
