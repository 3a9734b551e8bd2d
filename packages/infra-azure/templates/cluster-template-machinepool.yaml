# A kubeadm cluster whose workers are a scale set.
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
    kind: KubeadmControlPlane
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
    subnets:
      - name: ${CLUSTER_NAME}-controlplane-subnet
        role: control-plane
        securityGroup:
          securityRules:
            # Takes the place of the default rule, which allows any source.
            - name: allow_ssh
              description: Allow SSH from the given range
              protocol: Tcp
              priority: 2200
              source: ${AZURE_SSH_SOURCE:=VirtualNetwork}
              destinationPorts: '22'
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: ${CLUSTER_NAME}-control-plane
spec:
  replicas: ${CONTROL_PLANE_MACHINE_COUNT:=1}
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachineTemplate
        name: ${CLUSTER_NAME}-control-plane
  kubeadmConfigSpec:
    clusterConfiguration:
      controllerManager:
        extraArgs:
          - name: cloud-provider
            value: external
          - name: cluster-name
            value: ${CLUSTER_NAME}
    files:
      - path: /etc/kubernetes/azure.json
        owner: root:root
        permissions: '0600'
        contentFrom:
          secret:
            name: ${CLUSTER_NAME}-control-plane-azure-json
            key: control-plane-azure.json
    initConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
    joinConfiguration:
      nodeRegistration:
        name: '{{ ds.meta_data["local_hostname"] }}'
        kubeletExtraArgs:
          - name: cloud-provider
            value: external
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
      sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata:
  name: ${CLUSTER_NAME}-mp-0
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
          kind: KubeadmConfig
          name: ${CLUSTER_NAME}-mp-0
      infrastructureRef:
        apiGroup: infrastructure.cluster.x-k8s.io
        kind: AzureMachinePool
        name: ${CLUSTER_NAME}-mp-0
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfig
metadata:
  name: ${CLUSTER_NAME}-mp-0
spec:
  files:
    - path: /etc/kubernetes/azure.json
      owner: root:root
      permissions: '0600'
      contentFrom:
        secret:
          name: ${CLUSTER_NAME}-mp-0-azure-json
          key: worker-node-azure.json
  joinConfiguration:
    nodeRegistration:
      name: '{{ ds.meta_data["local_hostname"] }}'
      kubeletExtraArgs:
        - name: cloud-provider
          value: external
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachinePool
metadata:
  name: ${CLUSTER_NAME}-mp-0
spec:
  location: ${AZURE_LOCATION}
  identity: UserAssigned
  userAssignedIdentities:
    - providerID: ${AZURE_CLOUD_PROVIDER_IDENTITY_ID}
  template:
    vmSize: ${AZURE_NODE_MACHINE_TYPE:=Standard_D2s_v3}
    osDisk:
      diskSizeGB: 128
    sshPublicKey: ${AZURE_SSH_PUBLIC_KEY_B64:=""}
