# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedcontrolplanetemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureManagedControlPlaneTemplate
    listKind: AzureManagedControlPlaneTemplateList
    plural: azuremanagedcontrolplanetemplates
    singular: azuremanagedcontrolplanetemplate
    shortNames:
      - amcpt
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to give each Cluster its own AzureManagedControlPlane.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                template:
                  type: object
                  properties:
                    metadata:
                      type: object
                      properties:
                        labels:
                          description: Labels for each object made from the template.
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          description: Annotations for each object made from the template.
                          type: object
                          additionalProperties:
                            type: string
                      description: Metadata for each object made from the template.
                    spec:
                      type: object
                      properties:
                        location:
                          type: string
                          description: The region, such as westeurope.
                        subscriptionID:
                          description: The subscription. The controller's AZURE_SUBSCRIPTION_ID by default.
                          type: string
                        azureEnvironment:
                          description: AzurePublicCloud (the default), AzureChinaCloud, AzureUSGovernmentCloud, or the name in the controller's cloud file.
                          type: string
                        additionalTags:
                          description: Tags for everything that is made for the cluster.
                          type: object
                          additionalProperties:
                            type: string
                        identityRef:
                          type: object
                          properties:
                            apiVersion:
                              description: Its API version.
                              type: string
                            kind:
                              description: AzureClusterIdentity.
                              type: string
                            name:
                              description: Its name.
                              type: string
                            namespace:
                              description: Its namespace. The cluster's by default.
                              type: string
                            uid:
                              description: Not used.
                              type: string
                            resourceVersion:
                              description: Not used.
                              type: string
                            fieldPath:
                              description: Not used.
                              type: string
                          x-kubernetes-map-type: atomic
                          description: The AzureClusterIdentity to act as.
                        version:
                          type: string
                          minLength: 2
                          description: The version of Kubernetes, such as v1.34.3. It never falls.
                        resourceGroupName:
                          description: The resource group. The Cluster's name by default.
                          type: string
                        deleteWholeResourceGroup:
                          description: Deletes the group of the Nodes, and a group that was made for the cluster, with all that is in them, such as the disks of volumes.
                          type: boolean
                        virtualNetwork:
                          description: The network. One that exists without our tag is used as it is.
                          type: object
                          properties:
                            name:
                              description: The name in Azure. The control plane's by default.
                              type: string
                            resourceGroup:
                              description: Its resource group. The cluster's by default.
                              type: string
                            cidrBlock:
                              description: Its address range.
                              type: string
                              default: 10.0.0.0/8
                            subnet:
                              description: The subnet of the Nodes.
                              type: object
                              properties:
                                name:
                                  description: The name in Azure. The control plane's by default.
                                  type: string
                                cidrBlock:
                                  description: Its address range.
                                  type: string
                                  default: 10.240.0.0/16
                                serviceEndpoints:
                                  description: Azure services that it reaches directly.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      service:
                                        type: string
                                        description: Such as Microsoft.Storage.
                                      locations:
                                        type: array
                                        items:
                                          type: string
                                        description: The regions of the service, or *.
                                    required:
                                      - service
                                      - locations
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - service
                                privateEndpoints:
                                  description: Private endpoints in it.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        description: The name in Azure.
                                      location:
                                        description: The region. The cluster's by default.
                                        type: string
                                      customNetworkInterfaceName:
                                        description: The name of its network interface.
                                        type: string
                                      privateIPAddresses:
                                        description: Fixed addresses in the subnet.
                                        type: array
                                        items:
                                          type: string
                                      applicationSecurityGroups:
                                        description: Resource IDs of application security groups to join.
                                        type: array
                                        items:
                                          type: string
                                      manualApproval:
                                        description: Whether the service's owner must approve the connections.
                                        type: boolean
                                      privateLinkServiceConnections:
                                        description: The services that it leads to. At least one.
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            name:
                                              description: The name in Azure.
                                              type: string
                                            privateLinkServiceID:
                                              description: The resource ID of the service.
                                              type: string
                                            groupIDs:
                                              description: The parts of the service to connect to.
                                              type: array
                                              items:
                                                type: string
                                            requestMessage:
                                              description: A note for the service's owner.
                                              type: string
                                              maxLength: 140
                                    required:
                                      - name
                                  x-kubernetes-list-type: map
                                  x-kubernetes-list-map-keys:
                                    - name
                        sku:
                          description: The price tier.
                          type: object
                          properties:
                            tier:
                              type: string
                              enum:
                                - Free
                                - Paid
                                - Standard
                              default: Free
                              description: Paid is the older name of Standard.
                          required:
                            - tier
                        identity:
                          description: The identity of the control plane.
                          type: object
                          properties:
                            type:
                              description: Its kind.
                              type: string
                              enum:
                                - SystemAssigned
                                - UserAssigned
                              default: SystemAssigned
                            userAssignedIdentityResourceID:
                              description: Its resource ID, for UserAssigned.
                              type: string
                        kubeletUserAssignedIdentity:
                          description: The resource ID of the kubelets' identity.
                          type: string
                        networkPlugin:
                          description: The CNI.
                          type: string
                          enum:
                            - azure
                            - kubenet
                            - none
                          default: azure
                        networkPluginMode:
                          description: Gives Pods addresses outside the virtual network.
                          type: string
                          enum:
                            - overlay
                        networkPolicy:
                          description: What enforces NetworkPolicies.
                          type: string
                          enum:
                            - azure
                            - calico
                            - cilium
                        networkDataplane:
                          description: What carries the traffic.
                          type: string
                          enum:
                            - azure
                            - cilium
                        outboundType:
                          description: The way out.
                          type: string
                          enum:
                            - loadBalancer
                            - managedNATGateway
                            - userAssignedNATGateway
                            - userDefinedRouting
                        dnsServiceIP:
                          description: The address of cluster DNS, in the Cluster's service range. It ends in .10.
                          type: string
                        loadBalancerSKU:
                          description: The tier of the load balancer.
                          type: string
                          enum:
                            - Basic
                            - Standard
                          default: Standard
                        loadBalancerProfile:
                          description: The outbound side of the load balancer.
                          type: object
                          properties:
                            managedOutboundIPs:
                              description: "How many outbound addresses AKS makes: 1 to 100."
                              type: integer
                            outboundIPs:
                              description: The resource IDs of your own addresses.
                              type: array
                              items:
                                type: string
                            outboundIPPrefixes:
                              description: The resource IDs of your own prefixes.
                              type: array
                              items:
                                type: string
                            allocatedOutboundPorts:
                              description: "The ports of each Node: 0 to 64000."
                              type: integer
                            idleTimeoutInMinutes:
                              description: From 4 to 120.
                              type: integer
                        apiServerAccessProfile:
                          description: Who reaches the API server.
                          type: object
                          properties:
                            authorizedIPRanges:
                              description: The only ranges that may reach it.
                              type: array
                              items:
                                type: string
                            enablePrivateCluster:
                              description: Gives it a private address.
                              type: boolean
                            enablePrivateClusterPublicFQDN:
                              description: Gives that address a public name too.
                              type: boolean
                            privateDNSZone:
                              description: System, None, or the resource ID of a zone.
                              type: string
                        aadProfile:
                          description: Sign-in through Microsoft Entra ID.
                          type: object
                          properties:
                            managed:
                              type: boolean
                              description: Whether it is on, with Azure RBAC.
                            adminGroupObjectIDs:
                              type: array
                              items:
                                type: string
                              description: The groups whose members are administrators.
                          required:
                            - managed
                            - adminGroupObjectIDs
                        disableLocalAccounts:
                          description: Allows only Entra ID. The kubeconfig then holds a token of the cluster's identity.
                          type: boolean
                        oidcIssuerProfile:
                          description: The OIDC issuer.
                          type: object
                          properties:
                            enabled:
                              description: Whether it is on.
                              type: boolean
                              default: false
                        addonProfiles:
                          description: Add-ons.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                description: Such as azurepolicy.
                              enabled:
                                type: boolean
                                description: Whether it is on.
                              config:
                                description: Its settings.
                                type: object
                                additionalProperties:
                                  type: string
                            required:
                              - name
                              - enabled
                        autoUpgradeProfile:
                          description: Automatic upgrades.
                          type: object
                          properties:
                            upgradeChannel:
                              description: What AKS upgrades by itself.
                              type: string
                              enum:
                                - node-image
                                - none
                                - patch
                                - rapid
                                - stable
                        autoscalerProfile:
                          description: The settings of AKS's autoscaler.
                          type: object
                          properties:
                            balanceSimilarNodeGroups:
                              description: Keeps similar pools the same size.
                              type: string
                              enum:
                                - "true"
                                - "false"
                              default: "false"
                            expander:
                              description: How the pool to grow is chosen.
                              type: string
                              enum:
                                - least-waste
                                - most-pods
                                - priority
                                - random
                              default: random
                            maxEmptyBulkDelete:
                              description: How many empty Nodes may go at once.
                              type: string
                              default: "10"
                            maxGracefulTerminationSec:
                              description: How long a Pod gets to end, in seconds.
                              type: string
                              pattern: ^(\d+)$
                              default: "600"
                            maxNodeProvisionTime:
                              description: How long a new Node is waited for.
                              type: string
                              pattern: ^(\d+)m$
                              default: 15m
                            maxTotalUnreadyPercentage:
                              description: Above this share of unready Nodes, it stops.
                              type: string
                              minLength: 1
                              maxLength: 3
                              pattern: ^(\d+)$
                              default: "45"
                            newPodScaleUpDelay:
                              description: Younger Pods cause no growth.
                              type: string
                              default: 0s
                            okTotalUnreadyCount:
                              description: So many Nodes may be unready, whatever their share.
                              type: string
                              pattern: ^(\d+)$
                              default: "3"
                            scaleDownDelayAfterAdd:
                              description: The pause after growing.
                              type: string
                              pattern: ^(\d+)m$
                              default: 10m
                            scaleDownDelayAfterDelete:
                              description: The pause after deleting a Node.
                              type: string
                              pattern: ^(\d+)s$
                              default: 10s
                            scaleDownDelayAfterFailure:
                              description: The pause after failing to shrink.
                              type: string
                              pattern: ^(\d+)m$
                              default: 3m
                            scaleDownUnneededTime:
                              description: How long a Node is unneeded before it goes.
                              type: string
                              pattern: ^(\d+)m$
                              default: 10m
                            scaleDownUnreadyTime:
                              description: The same for an unready Node.
                              type: string
                              pattern: ^(\d+)m$
                              default: 20m
                            scaleDownUtilizationThreshold:
                              description: Below this use, a Node may go.
                              type: string
                              default: "0.5"
                            scanInterval:
                              description: How often it looks.
                              type: string
                              pattern: ^(\d+)s$
                              default: 10s
                            skipNodesWithLocalStorage:
                              description: Keeps Nodes whose Pods have local storage.
                              type: string
                              enum:
                                - "true"
                                - "false"
                              default: "false"
                            skipNodesWithSystemPods:
                              description: Keeps Nodes that run Pods of kube-system.
                              type: string
                              enum:
                                - "true"
                                - "false"
                              default: "true"
                        httpProxyConfig:
                          description: A proxy for the Nodes.
                          type: object
                          properties:
                            httpProxy:
                              description: The proxy for HTTP.
                              type: string
                            httpsProxy:
                              description: The proxy for HTTPS.
                              type: string
                            noProxy:
                              description: What is reached directly.
                              type: array
                              items:
                                type: string
                            trustedCa:
                              description: The proxy's authority, in base64.
                              type: string
                        securityProfile:
                          description: Security features.
                          type: object
                          properties:
                            azureKeyVaultKms:
                              description: Encrypts Secrets with a key of yours.
                              type: object
                              properties:
                                enabled:
                                  type: boolean
                                  description: Whether it is on.
                                keyID:
                                  type: string
                                  description: The address of the key.
                                keyVaultNetworkAccess:
                                  description: Public or Private.
                                  type: string
                                  default: Public
                                keyVaultResourceID:
                                  description: The resource ID of a Private vault.
                                  type: string
                              required:
                                - enabled
                                - keyID
                            defender:
                              description: Microsoft Defender.
                              type: object
                              properties:
                                logAnalyticsWorkspaceResourceID:
                                  type: string
                                  description: The workspace that it reports to.
                                securityMonitoring:
                                  type: object
                                  properties:
                                    enabled:
                                      type: boolean
                                      description: Whether it is on.
                                  required:
                                    - enabled
                                  description: Threat detection.
                              required:
                                - logAnalyticsWorkspaceResourceID
                                - securityMonitoring
                            imageCleaner:
                              description: Removes unused images from Nodes.
                              type: object
                              properties:
                                enabled:
                                  type: boolean
                                  description: Whether it is on.
                                intervalHours:
                                  description: How often it runs.
                                  type: integer
                                  minimum: 24
                                  maximum: 2160
                              required:
                                - enabled
                            workloadIdentity:
                              description: Lets Pods sign in to Azure. It needs the OIDC issuer.
                              type: object
                              properties:
                                enabled:
                                  type: boolean
                                  description: Whether it is on.
                              required:
                                - enabled
                        fleetsMember:
                          description: A fleet to join.
                          type: object
                          properties:
                            managerName:
                              type: string
                              description: The name of the fleet.
                            managerResourceGroup:
                              type: string
                              description: Its resource group.
                            group:
                              description: The update group.
                              type: string
                              default: default
                          required:
                            - managerName
                            - managerResourceGroup
                        extensions:
                          description: Cluster extensions.
                          type: array
                          items:
                            type: object
                            properties:
                              name:
                                type: string
                                description: The name in Azure.
                              extensionType:
                                type: string
                                description: Such as microsoft.flux.
                              aksAssignedIdentityType:
                                description: The kind of identity that AKS gives it.
                                type: string
                                enum:
                                  - SystemAssigned
                                  - UserAssigned
                              identity:
                                description: Gives the extension an identity of its own.
                                type: string
                                enum:
                                  - SystemAssigned
                              autoUpgradeMinorVersion:
                                description: Lets Azure upgrade it.
                                type: boolean
                                default: true
                              version:
                                description: "A fixed version. It needs autoUpgradeMinorVersion: false."
                                type: string
                              releaseTrain:
                                description: Such as Stable.
                                type: string
                              configurationSettings:
                                description: Its settings.
                                type: object
                                additionalProperties:
                                  type: string
                              plan:
                                description: The purchase plan of one from the marketplace.
                                type: object
                                properties:
                                  name:
                                    description: The name of the plan.
                                    type: string
                                  product:
                                    description: The product.
                                    type: string
                                  promotionCode:
                                    description: A promotion code.
                                    type: string
                                  publisher:
                                    description: Who publishes it.
                                    type: string
                                  version:
                                    description: The version of the product.
                                    type: string
                              scope:
                                description: Where it works.
                                type: object
                                properties:
                                  scopeType:
                                    type: string
                                    enum:
                                      - Cluster
                                      - Namespace
                                    description: What it covers.
                                  releaseNamespace:
                                    description: Where it is installed, for Cluster.
                                    type: string
                                  targetNamespace:
                                    description: Where it is installed, for Namespace.
                                    type: string
                                required:
                                  - scopeType
                            required:
                              - name
                              - extensionType
                        enablePreviewFeatures:
                          description: Uses the preview version of the API.
                          type: boolean
                          default: false
                        asoManagedClusterPatches:
                          description: Merge patches in the form of Azure Service Operator's ManagedCluster, applied last.
                          type: array
                          items:
                            type: string
                        machineTemplate:
                          description: Not used. A ClusterClass needs it.
                          type: object
                          properties: {}
                      required:
                        - location
                        - identityRef
                        - version
                      description: Its spec.
                  required:
                    - spec
                  description: What each AzureManagedControlPlane is copied from.
              required:
                - template
              description: The template.
