# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azureclustertemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureClusterTemplate
    listKind: AzureClusterTemplateList
    plural: azureclustertemplates
    singular: azureclustertemplate
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to give each Cluster its own AzureCluster.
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
                        identityRef:
                          description: The AzureClusterIdentity to act as.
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
                        additionalTags:
                          description: Tags for everything that is made for the cluster.
                          type: object
                          additionalProperties:
                            type: string
                        extendedLocation:
                          description: An edge zone to build in. Needs the feature gate EdgeZone.
                          type: object
                          properties:
                            name:
                              type: string
                              description: The name of the edge zone.
                            type:
                              type: string
                              enum:
                                - EdgeZone
                              description: EdgeZone.
                          required:
                            - name
                            - type
                        failureDomains:
                          description: "Zones to keep the control plane out of, with controlPlane: false."
                          type: object
                          additionalProperties:
                            type: object
                            properties:
                              controlPlane:
                                description: Whether control plane machines may go there.
                                type: boolean
                              attributes:
                                description: Free-form facts about it.
                                type: object
                                additionalProperties:
                                  type: string
                        cloudProviderConfigOverrides:
                          description: Settings to add to azure.json.
                          type: object
                          properties:
                            rateLimits:
                              description: Limits on the cloud provider's calls.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    enum:
                                      - defaultRateLimit
                                      - routeRateLimit
                                      - subnetsRateLimit
                                      - interfaceRateLimit
                                      - routeTableRateLimit
                                      - loadBalancerRateLimit
                                      - publicIPAddressRateLimit
                                      - securityGroupRateLimit
                                      - virtualMachineRateLimit
                                      - storageAccountRateLimit
                                      - diskRateLimit
                                      - snapshotRateLimit
                                      - virtualMachineScaleSetRateLimit
                                      - virtualMachineSizesRateLimit
                                      - availabilitySetRateLimit
                                    description: What is limited.
                                  config:
                                    description: How.
                                    type: object
                                    properties:
                                      cloudProviderRateLimit:
                                        description: Turns the limit on.
                                        type: boolean
                                      cloudProviderRateLimitQPS:
                                        description: Reads per second.
                                        anyOf:
                                          - type: integer
                                          - type: string
                                        x-kubernetes-int-or-string: true
                                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      cloudProviderRateLimitBucket:
                                        description: Reads in a burst.
                                        type: integer
                                        format: int32
                                      cloudProviderRateLimitQPSWrite:
                                        description: Writes per second.
                                        anyOf:
                                          - type: integer
                                          - type: string
                                        x-kubernetes-int-or-string: true
                                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                      cloudProviderRateLimitBucketWrite:
                                        description: Writes in a burst.
                                        type: integer
                                        format: int32
                                required:
                                  - name
                            backOffs:
                              description: How the cloud provider retries.
                              type: object
                              properties:
                                cloudProviderBackoff:
                                  description: Turns retries on.
                                  type: boolean
                                cloudProviderBackoffRetries:
                                  description: How often a call is retried.
                                  type: integer
                                  format: int32
                                cloudProviderBackoffDuration:
                                  description: The first wait, in seconds.
                                  type: integer
                                  format: int32
                                cloudProviderBackoffExponent:
                                  description: How much each wait grows.
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                                cloudProviderBackoffJitter:
                                  description: How much each wait varies.
                                  anyOf:
                                    - type: integer
                                    - type: string
                                  x-kubernetes-int-or-string: true
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        deleteWholeResourceGroup:
                          description: Deletes a group that was made for the cluster with all that is in it, such as the disks of volumes.
                          type: boolean
                        networkSpec:
                          description: The network.
                          type: object
                          properties:
                            vnet:
                              description: The virtual network. One that exists without our tag is used as it is.
                              type: object
                              properties:
                                name:
                                  description: The name in Azure.
                                  type: string
                                id:
                                  description: The resource ID, filled in once the network exists.
                                  type: string
                                resourceGroup:
                                  description: Its resource group. The cluster's by default.
                                  type: string
                                cidrBlocks:
                                  description: Its address ranges. Read from Azure if the network is not ours.
                                  type: array
                                  items:
                                    type: string
                                tags:
                                  description: More tags for a new network. Afterwards, its tags as Azure reports them.
                                  type: object
                                  additionalProperties:
                                    type: string
                                peerings:
                                  description: Networks to peer with, in both directions.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      remoteVnetName:
                                        type: string
                                        description: The name of the other network.
                                      resourceGroup:
                                        description: Its resource group. The cluster's by default.
                                        type: string
                                      forwardPeeringProperties:
                                        description: For the side in the cluster's network.
                                        type: object
                                        properties:
                                          allowForwardedTraffic:
                                            description: Accept traffic that the other network forwards.
                                            type: boolean
                                          allowGatewayTransit:
                                            description: Let the other network use this one's gateway.
                                            type: boolean
                                          allowVirtualNetworkAccess:
                                            description: Let the two networks reach each other.
                                            type: boolean
                                          useRemoteGateways:
                                            description: Use the other network's gateway.
                                            type: boolean
                                      reversePeeringProperties:
                                        description: For the side in the other network.
                                        type: object
                                        properties:
                                          allowForwardedTraffic:
                                            description: Accept traffic that the other network forwards.
                                            type: boolean
                                          allowGatewayTransit:
                                            description: Let the other network use this one's gateway.
                                            type: boolean
                                          allowVirtualNetworkAccess:
                                            description: Let the two networks reach each other.
                                            type: boolean
                                          useRemoteGateways:
                                            description: Use the other network's gateway.
                                            type: boolean
                                    required:
                                      - remoteVnetName
                            subnets:
                              description: The subnets. One for each role is added if it is missing.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: The name in Azure.
                                  id:
                                    description: The resource ID, filled in once the subnet exists. A subnet that has one gets no default NAT gateway.
                                    type: string
                                  role:
                                    type: string
                                    enum:
                                      - node
                                      - control-plane
                                      - bastion
                                      - cluster
                                    description: What lives in it. cluster is both roles.
                                  cidrBlocks:
                                    description: Its address ranges. Read from Azure if the subnet exists.
                                    type: array
                                    items:
                                      type: string
                                  securityGroup:
                                    description: Its network security group.
                                    type: object
                                    properties:
                                      id:
                                        description: The resource ID in Azure.
                                        type: string
                                      name:
                                        description: The name in Azure.
                                        type: string
                                      securityRules:
                                        description: Our rules. Rules that others add are kept.
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            name:
                                              type: string
                                              description: Unique within the security group.
                                            description:
                                              type: string
                                              description: What the rule is for.
                                            protocol:
                                              type: string
                                              enum:
                                                - Tcp
                                                - Udp
                                                - Icmp
                                                - "*"
                                              description: The protocol that it matches.
                                            direction:
                                              description: Inbound by default.
                                              type: string
                                              enum:
                                                - Inbound
                                                - Outbound
                                            action:
                                              description: What happens to matching traffic.
                                              type: string
                                              enum:
                                                - Allow
                                                - Deny
                                              default: Allow
                                            priority:
                                              description: From 100 to 4096. The lowest is tried first.
                                              type: integer
                                              format: int32
                                            source:
                                              description: A CIDR, an address, a service tag or *.
                                              type: string
                                            sources:
                                              description: Several CIDRs or addresses, instead of source.
                                              type: array
                                              items:
                                                type: string
                                            sourcePorts:
                                              description: A port, a range or *.
                                              type: string
                                            destination:
                                              description: A CIDR, an address, a service tag or *.
                                              type: string
                                            destinationPorts:
                                              description: A port, a range or *.
                                              type: string
                                          required:
                                            - name
                                            - description
                                            - protocol
                                        x-kubernetes-list-type: map
                                        x-kubernetes-list-map-keys:
                                          - name
                                      tags:
                                        description: More tags for a new security group.
                                        type: object
                                        additionalProperties:
                                          type: string
                                  routeTable:
                                    description: Its route table, which is created empty.
                                    type: object
                                    properties:
                                      id:
                                        description: The resource ID in Azure.
                                        type: string
                                      name:
                                        description: The name in Azure.
                                        type: string
                                  natGateway:
                                    description: Its way out to the internet.
                                    type: object
                                    properties:
                                      id:
                                        description: The resource ID in Azure.
                                        type: string
                                      name:
                                        description: The name in Azure.
                                        type: string
                                      ip:
                                        description: Its public address.
                                        type: object
                                        properties:
                                          name:
                                            description: The name in Azure.
                                            type: string
                                          dnsName:
                                            description: The full DNS name. Its first part becomes the DNS label of the address.
                                            type: string
                                          ipTags:
                                            description: IP tags of the address.
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                type:
                                                  type: string
                                                  description: The kind of tag, such as FirstPartyUsage.
                                                tag:
                                                  type: string
                                                  description: Its value.
                                              required:
                                                - type
                                                - tag
                                      zones:
                                        description: Its availability zone.
                                        type: array
                                        items:
                                          type: string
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
                                required:
                                  - name
                                  - role
                              x-kubernetes-list-type: map
                              x-kubernetes-list-map-keys:
                                - name
                            apiServerLB:
                              description: The load balancer in front of the API servers.
                              type: object
                              properties:
                                id:
                                  description: The resource ID in Azure.
                                  type: string
                                name:
                                  description: The name in Azure.
                                  type: string
                                type:
                                  description: Public or Internal.
                                  type: string
                                sku:
                                  description: Standard.
                                  type: string
                                idleTimeoutInMinutes:
                                  description: From 4 to 30.
                                  type: integer
                                  format: int32
                                availabilityZones:
                                  description: The zones of its frontends.
                                  maxItems: 3
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^[1-3]$
                                  x-kubernetes-list-type: set
                                backendPool:
                                  description: The pool that machines join.
                                  type: object
                                  properties:
                                    name:
                                      description: The name in Azure.
                                      type: string
                                privateLinks:
                                  description: Private link services in front of an Internal apiServerLB.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        description: The name in Azure.
                                        type: string
                                      natIPConfigurations:
                                        description: "The addresses that its traffic comes from: 1 to 8, in one subnet."
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      natIpConfigurations:
                                        description: Another spelling of natIPConfigurations.
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      lbFrontendIPConfigNames:
                                        description: The frontends that it leads to.
                                        type: array
                                        items:
                                          type: string
                                      allowedSubscriptions:
                                        description: The subscriptions that may ask to connect.
                                        type: array
                                        items:
                                          type: string
                                      autoApprovedSubscriptions:
                                        description: The subscriptions whose connections need no approval.
                                        type: array
                                        items:
                                          type: string
                                      enableProxyProtocol:
                                        description: Sends the TCP proxy header.
                                        type: boolean
                                frontendIPsCount:
                                  description: How many addresses an outbound load balancer has, at most 16.
                                  type: integer
                                  format: int32
                                frontendIPs:
                                  description: Its frontends. Those of an outbound load balancer follow from frontendIPsCount.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        description: The name of the frontend.
                                      privateIP:
                                        description: Its address in the control plane subnet.
                                        type: string
                                      publicIP:
                                        description: Its public address.
                                        type: object
                                        properties:
                                          name:
                                            description: The name in Azure.
                                            type: string
                                          dnsName:
                                            description: The full DNS name. Its first part becomes the DNS label of the address.
                                            type: string
                                          ipTags:
                                            description: IP tags of the address.
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                type:
                                                  type: string
                                                  description: The kind of tag, such as FirstPartyUsage.
                                                tag:
                                                  type: string
                                                  description: Its value.
                                              required:
                                                - type
                                                - tag
                                    required:
                                      - name
                            nodeOutboundLB:
                              description: The way out for workers that have no NAT gateway.
                              type: object
                              properties:
                                id:
                                  description: The resource ID in Azure.
                                  type: string
                                name:
                                  description: The name in Azure.
                                  type: string
                                type:
                                  description: Public or Internal.
                                  type: string
                                sku:
                                  description: Standard.
                                  type: string
                                idleTimeoutInMinutes:
                                  description: From 4 to 30.
                                  type: integer
                                  format: int32
                                availabilityZones:
                                  description: The zones of its frontends.
                                  maxItems: 3
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^[1-3]$
                                  x-kubernetes-list-type: set
                                backendPool:
                                  description: The pool that machines join.
                                  type: object
                                  properties:
                                    name:
                                      description: The name in Azure.
                                      type: string
                                privateLinks:
                                  description: Private link services in front of an Internal apiServerLB.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        description: The name in Azure.
                                        type: string
                                      natIPConfigurations:
                                        description: "The addresses that its traffic comes from: 1 to 8, in one subnet."
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      natIpConfigurations:
                                        description: Another spelling of natIPConfigurations.
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      lbFrontendIPConfigNames:
                                        description: The frontends that it leads to.
                                        type: array
                                        items:
                                          type: string
                                      allowedSubscriptions:
                                        description: The subscriptions that may ask to connect.
                                        type: array
                                        items:
                                          type: string
                                      autoApprovedSubscriptions:
                                        description: The subscriptions whose connections need no approval.
                                        type: array
                                        items:
                                          type: string
                                      enableProxyProtocol:
                                        description: Sends the TCP proxy header.
                                        type: boolean
                                frontendIPsCount:
                                  description: How many addresses an outbound load balancer has, at most 16.
                                  type: integer
                                  format: int32
                                frontendIPs:
                                  description: Its frontends. Those of an outbound load balancer follow from frontendIPsCount.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        description: The name of the frontend.
                                      privateIP:
                                        description: Its address in the control plane subnet.
                                        type: string
                                      publicIP:
                                        description: Its public address.
                                        type: object
                                        properties:
                                          name:
                                            description: The name in Azure.
                                            type: string
                                          dnsName:
                                            description: The full DNS name. Its first part becomes the DNS label of the address.
                                            type: string
                                          ipTags:
                                            description: IP tags of the address.
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                type:
                                                  type: string
                                                  description: The kind of tag, such as FirstPartyUsage.
                                                tag:
                                                  type: string
                                                  description: Its value.
                                              required:
                                                - type
                                                - tag
                                    required:
                                      - name
                            controlPlaneOutboundLB:
                              description: The way out for the control plane of a private cluster.
                              type: object
                              properties:
                                id:
                                  description: The resource ID in Azure.
                                  type: string
                                name:
                                  description: The name in Azure.
                                  type: string
                                type:
                                  description: Public or Internal.
                                  type: string
                                sku:
                                  description: Standard.
                                  type: string
                                idleTimeoutInMinutes:
                                  description: From 4 to 30.
                                  type: integer
                                  format: int32
                                availabilityZones:
                                  description: The zones of its frontends.
                                  maxItems: 3
                                  type: array
                                  items:
                                    type: string
                                    pattern: ^[1-3]$
                                  x-kubernetes-list-type: set
                                backendPool:
                                  description: The pool that machines join.
                                  type: object
                                  properties:
                                    name:
                                      description: The name in Azure.
                                      type: string
                                privateLinks:
                                  description: Private link services in front of an Internal apiServerLB.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        description: The name in Azure.
                                        type: string
                                      natIPConfigurations:
                                        description: "The addresses that its traffic comes from: 1 to 8, in one subnet."
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      natIpConfigurations:
                                        description: Another spelling of natIPConfigurations.
                                        type: array
                                        items:
                                          type: object
                                          properties:
                                            allocationMethod:
                                              type: string
                                              enum:
                                                - Static
                                                - Dynamic
                                              description: Whether the address is given.
                                            subnet:
                                              type: string
                                              description: The name of one of the cluster's subnets.
                                            privateIPAddress:
                                              description: The address, for Static.
                                              type: string
                                          required:
                                            - allocationMethod
                                            - subnet
                                      lbFrontendIPConfigNames:
                                        description: The frontends that it leads to.
                                        type: array
                                        items:
                                          type: string
                                      allowedSubscriptions:
                                        description: The subscriptions that may ask to connect.
                                        type: array
                                        items:
                                          type: string
                                      autoApprovedSubscriptions:
                                        description: The subscriptions whose connections need no approval.
                                        type: array
                                        items:
                                          type: string
                                      enableProxyProtocol:
                                        description: Sends the TCP proxy header.
                                        type: boolean
                                frontendIPsCount:
                                  description: How many addresses an outbound load balancer has, at most 16.
                                  type: integer
                                  format: int32
                                frontendIPs:
                                  description: Its frontends. Those of an outbound load balancer follow from frontendIPsCount.
                                  type: array
                                  items:
                                    type: object
                                    properties:
                                      name:
                                        type: string
                                        minLength: 1
                                        description: The name of the frontend.
                                      privateIP:
                                        description: Its address in the control plane subnet.
                                        type: string
                                      publicIP:
                                        description: Its public address.
                                        type: object
                                        properties:
                                          name:
                                            description: The name in Azure.
                                            type: string
                                          dnsName:
                                            description: The full DNS name. Its first part becomes the DNS label of the address.
                                            type: string
                                          ipTags:
                                            description: IP tags of the address.
                                            type: array
                                            items:
                                              type: object
                                              properties:
                                                type:
                                                  type: string
                                                  description: The kind of tag, such as FirstPartyUsage.
                                                tag:
                                                  type: string
                                                  description: Its value.
                                              required:
                                                - type
                                                - tag
                                    required:
                                      - name
                            additionalAPIServerLBPorts:
                              description: More ports to forward to the control plane.
                              type: array
                              items:
                                type: object
                                properties:
                                  name:
                                    type: string
                                    description: The name of the load balancing rule.
                                  port:
                                    type: integer
                                    format: int32
                                    description: The port, on the load balancer and on the machines.
                                  probe:
                                    description: "Which machines get the traffic: those whose API server is ready (the default), or those that accept on this port."
                                    type: string
                                    enum:
                                      - APIServer
                                      - Tcp
                                required:
                                  - name
                                  - port
                            privateDNSZone:
                              description: None gives a private cluster no DNS zone.
                              type: string
                              enum:
                                - System
                                - None
                            privateDNSZoneName:
                              description: The name of a private cluster's DNS zone.
                              type: string
                            privateDNSZoneResourceGroup:
                              description: The resource group of that zone. The cluster's by default.
                              type: string
                            disableSSH:
                              description: Removes the default SSH security rule, and gives new control plane machines no SSH NAT rule.
                              type: boolean
                        bastionSpec:
                          description: A bastion host.
                          type: object
                          properties:
                            azureBastion:
                              description: An Azure Bastion.
                              type: object
                              properties:
                                subnet:
                                  description: Its subnet, which Azure requires to be called AzureBastionSubnet.
                                  type: object
                                  properties:
                                    name:
                                      type: string
                                      description: The name in Azure.
                                    id:
                                      description: The resource ID, filled in once the subnet exists. A subnet that has one gets no default NAT gateway.
                                      type: string
                                    role:
                                      type: string
                                      enum:
                                        - node
                                        - control-plane
                                        - bastion
                                        - cluster
                                      description: What lives in it. cluster is both roles.
                                    cidrBlocks:
                                      description: Its address ranges. Read from Azure if the subnet exists.
                                      type: array
                                      items:
                                        type: string
                                    securityGroup:
                                      description: Its network security group.
                                      type: object
                                      properties:
                                        id:
                                          description: The resource ID in Azure.
                                          type: string
                                        name:
                                          description: The name in Azure.
                                          type: string
                                        securityRules:
                                          description: Our rules. Rules that others add are kept.
                                          type: array
                                          items:
                                            type: object
                                            properties:
                                              name:
                                                type: string
                                                description: Unique within the security group.
                                              description:
                                                type: string
                                                description: What the rule is for.
                                              protocol:
                                                type: string
                                                enum:
                                                  - Tcp
                                                  - Udp
                                                  - Icmp
                                                  - "*"
                                                description: The protocol that it matches.
                                              direction:
                                                description: Inbound by default.
                                                type: string
                                                enum:
                                                  - Inbound
                                                  - Outbound
                                              action:
                                                description: What happens to matching traffic.
                                                type: string
                                                enum:
                                                  - Allow
                                                  - Deny
                                                default: Allow
                                              priority:
                                                description: From 100 to 4096. The lowest is tried first.
                                                type: integer
                                                format: int32
                                              source:
                                                description: A CIDR, an address, a service tag or *.
                                                type: string
                                              sources:
                                                description: Several CIDRs or addresses, instead of source.
                                                type: array
                                                items:
                                                  type: string
                                              sourcePorts:
                                                description: A port, a range or *.
                                                type: string
                                              destination:
                                                description: A CIDR, an address, a service tag or *.
                                                type: string
                                              destinationPorts:
                                                description: A port, a range or *.
                                                type: string
                                            required:
                                              - name
                                              - description
                                              - protocol
                                          x-kubernetes-list-type: map
                                          x-kubernetes-list-map-keys:
                                            - name
                                        tags:
                                          description: More tags for a new security group.
                                          type: object
                                          additionalProperties:
                                            type: string
                                    routeTable:
                                      description: Its route table, which is created empty.
                                      type: object
                                      properties:
                                        id:
                                          description: The resource ID in Azure.
                                          type: string
                                        name:
                                          description: The name in Azure.
                                          type: string
                                    natGateway:
                                      description: Its way out to the internet.
                                      type: object
                                      properties:
                                        id:
                                          description: The resource ID in Azure.
                                          type: string
                                        name:
                                          description: The name in Azure.
                                          type: string
                                        ip:
                                          description: Its public address.
                                          type: object
                                          properties:
                                            name:
                                              description: The name in Azure.
                                              type: string
                                            dnsName:
                                              description: The full DNS name. Its first part becomes the DNS label of the address.
                                              type: string
                                            ipTags:
                                              description: IP tags of the address.
                                              type: array
                                              items:
                                                type: object
                                                properties:
                                                  type:
                                                    type: string
                                                    description: The kind of tag, such as FirstPartyUsage.
                                                  tag:
                                                    type: string
                                                    description: Its value.
                                                required:
                                                  - type
                                                  - tag
                                        zones:
                                          description: Its availability zone.
                                          type: array
                                          items:
                                            type: string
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
                                  required:
                                    - name
                                    - role
                      required:
                        - location
                      description: Its spec.
                  required:
                    - spec
                  description: What each AzureCluster is copied from.
              required:
                - template
              description: The template. Its spec cannot be changed.
