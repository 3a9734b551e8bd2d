# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremachinepools.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureMachinePool
    listKind: AzureMachinePoolList
    plural: azuremachinepools
    singular: azuremachinepool
    shortNames:
      - amp
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
          priority: 1
        - name: Replicas
          type: integer
          jsonPath: .status.replicas
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Paused
          type: string
          jsonPath: .status.conditions[?(@.type=="Paused")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
        - name: State
          type: string
          jsonPath: .status.provisioningState
        - name: MachinePool
          type: string
          jsonPath: .metadata.ownerReferences[?(@.kind=="MachinePool")].name
          priority: 1
        - name: VMSS ID
          type: string
          jsonPath: .spec.providerID
          priority: 1
        - name: VM Size
          type: string
          jsonPath: .spec.template.vmSize
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: The scale set of one MachinePool.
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
                identity:
                  description: The kind of managed identity that the VM has.
                  type: string
                  enum:
                    - None
                    - SystemAssigned
                    - UserAssigned
                  default: None
                userAssignedIdentities:
                  description: The identities, for UserAssigned.
                  type: array
                  items:
                    type: object
                    properties:
                      providerID:
                        type: string
                        description: Its resource ID, with or without azure:// in front.
                    required:
                      - providerID
                systemAssignedIdentityRole:
                  description: The role of a SystemAssigned identity.
                  type: object
                  properties:
                    name:
                      description: The name of the assignment, a UUID. A new one by default.
                      type: string
                    definitionID:
                      description: The resource ID of the role. Contributor by default.
                      type: string
                    scope:
                      description: What the role applies to. The cluster's resource groups by default.
                      type: string
                roleAssignmentName:
                  description: The older form of systemAssignedIdentityRole.name.
                  type: string
                location:
                  type: string
                  description: The region, which must be that of the cluster.
                template:
                  type: object
                  properties:
                    image:
                      description: The image. By default the Cluster API community image for the Machine's version.
                      type: object
                      properties:
                        id:
                          description: The resource ID of an image, or its path in a community or shared gallery.
                          type: string
                        marketplace:
                          description: An image from the Azure Marketplace.
                          type: object
                          properties:
                            publisher:
                              type: string
                              minLength: 1
                              description: Who publishes the image.
                            offer:
                              type: string
                              minLength: 1
                              description: The product.
                            sku:
                              type: string
                              minLength: 1
                              description: The edition of the product.
                            version:
                              type: string
                              minLength: 1
                              description: Its version, or latest.
                            thirdPartyImage:
                              description: Whether the image needs a purchase plan.
                              type: boolean
                              default: false
                          required:
                            - publisher
                            - offer
                            - sku
                            - version
                        computeGallery:
                          description: An image from a community gallery, or from a private one if subscription and group are given.
                          type: object
                          properties:
                            gallery:
                              type: string
                              minLength: 1
                              description: The name of the gallery.
                            name:
                              type: string
                              minLength: 1
                              description: The name of the image.
                            version:
                              type: string
                              minLength: 1
                              description: Its version, or latest.
                            subscriptionID:
                              description: The subscription of a private gallery.
                              type: string
                            resourceGroup:
                              description: The resource group of a private gallery.
                              type: string
                            plan:
                              description: The purchase plan.
                              type: object
                              properties:
                                publisher:
                                  type: string
                                  minLength: 1
                                  description: Who publishes the image.
                                offer:
                                  type: string
                                  minLength: 1
                                  description: The product.
                                sku:
                                  type: string
                                  minLength: 1
                                  description: The edition of the product.
                              required:
                                - publisher
                                - offer
                                - sku
                          required:
                            - gallery
                            - name
                            - version
                        sharedGallery:
                          description: An image from a private gallery. The older form of computeGallery.
                          type: object
                          properties:
                            gallery:
                              type: string
                              minLength: 1
                              description: The name of the gallery.
                            name:
                              type: string
                              minLength: 1
                              description: The name of the image.
                            version:
                              type: string
                              minLength: 1
                              description: Its version, or latest.
                            subscriptionID:
                              type: string
                              minLength: 1
                              description: The subscription of the gallery.
                            resourceGroup:
                              type: string
                              minLength: 1
                              description: The resource group of the gallery.
                            publisher:
                              description: The publisher of the purchase plan.
                              type: string
                            offer:
                              description: The product of the purchase plan.
                              type: string
                            sku:
                              description: The name of the purchase plan.
                              type: string
                          required:
                            - gallery
                            - name
                            - version
                            - subscriptionID
                            - resourceGroup
                    osDisk:
                      type: object
                      properties:
                        osType:
                          description: Linux or Windows.
                          type: string
                          default: Linux
                        diskSizeGB:
                          description: From 1 to 2048. The image's size by default.
                          type: integer
                          format: int32
                        cachingType:
                          description: Caching on the host.
                          type: string
                          enum:
                            - None
                            - ReadOnly
                            - ReadWrite
                          default: None
                        managedDisk:
                          description: Its storage.
                          type: object
                          properties:
                            storageAccountType:
                              description: Such as Premium_LRS.
                              type: string
                            diskEncryptionSet:
                              description: The disk encryption set with your key.
                              type: object
                              properties:
                                id:
                                  description: Its resource ID.
                                  type: string
                            securityProfile:
                              description: Encryption for a confidential VM.
                              type: object
                              properties:
                                diskEncryptionSet:
                                  description: The disk encryption set with your key.
                                  type: object
                                  properties:
                                    id:
                                      description: Its resource ID.
                                      type: string
                                securityEncryptionType:
                                  description: What is encrypted.
                                  type: string
                                  enum:
                                    - VMGuestStateOnly
                                    - DiskWithVMGuestState
                        diffDiskSettings:
                          description: "Makes it ephemeral: kept on the host's own disk."
                          type: object
                          properties:
                            option:
                              type: string
                              enum:
                                - Local
                              description: Local.
                            placement:
                              description: Which local disk holds it.
                              type: string
                              enum:
                                - CacheDisk
                                - NvmeDisk
                                - ResourceDisk
                          required:
                            - option
                      description: The disk that it boots from.
                    dataDisks:
                      description: More disks, created empty and deleted with the machine.
                      type: array
                      items:
                        type: object
                        properties:
                          nameSuffix:
                            type: string
                            description: Follows the VM's name in the name of the disk.
                          diskSizeGB:
                            type: integer
                            format: int32
                            description: From 4 to 32767.
                          lun:
                            description: From 0 to 63. The lowest free one by default.
                            type: integer
                            format: int32
                          cachingType:
                            description: ReadWrite by default, None for an Ultra disk.
                            type: string
                            enum:
                              - None
                              - ReadOnly
                              - ReadWrite
                          managedDisk:
                            description: Its storage.
                            type: object
                            properties:
                              storageAccountType:
                                description: Such as Premium_LRS.
                                type: string
                              diskEncryptionSet:
                                description: The disk encryption set with your key.
                                type: object
                                properties:
                                  id:
                                    description: Its resource ID.
                                    type: string
                              securityProfile:
                                description: Encryption for a confidential VM.
                                type: object
                                properties:
                                  diskEncryptionSet:
                                    description: The disk encryption set with your key.
                                    type: object
                                    properties:
                                      id:
                                        description: Its resource ID.
                                        type: string
                                  securityEncryptionType:
                                    description: What is encrypted.
                                    type: string
                                    enum:
                                      - VMGuestStateOnly
                                      - DiskWithVMGuestState
                        required:
                          - nameSuffix
                          - diskSizeGB
                    sshPublicKey:
                      description: An authorized_keys line, in base64. By default a key whose private half is thrown away.
                      type: string
                    additionalCapabilities:
                      description: Optional abilities of the VM.
                      type: object
                      properties:
                        ultraSSDEnabled:
                          description: Whether Ultra disks can be attached. On if a data disk is one.
                          type: boolean
                    networkInterfaces:
                      description: The network interfaces. The first is the primary one.
                      type: array
                      items:
                        type: object
                        properties:
                          subnetName:
                            description: The subnet. That of the machine's role by default.
                            type: string
                          privateIPConfigs:
                            description: How many private IPv4 addresses it has. 1 by default.
                            type: integer
                          acceleratedNetworking:
                            description: By default on, if the size supports it.
                            type: boolean
                    subnetName:
                      description: The older form of networkInterfaces[0].subnetName.
                      type: string
                    acceleratedNetworking:
                      description: The older form of networkInterfaces[0].acceleratedNetworking.
                      type: boolean
                    spotVMOptions:
                      description: Makes it a spot VM.
                      type: object
                      properties:
                        maxPrice:
                          description: The most to pay, in US dollars an hour.
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        evictionPolicy:
                          description: What an eviction does to the VM.
                          type: string
                          enum:
                            - Deallocate
                            - Delete
                    securityProfile:
                      description: Encryption and protected boot.
                      type: object
                      properties:
                        encryptionAtHost:
                          description: Encrypts temporary disks and caches too.
                          type: boolean
                        securityType:
                          description: The kind of protection.
                          type: string
                          enum:
                            - ConfidentialVM
                            - TrustedLaunch
                        uefiSettings:
                          description: Firmware settings. They need a securityType.
                          type: object
                          properties:
                            secureBootEnabled:
                              description: Secure boot.
                              type: boolean
                            vTpmEnabled:
                              description: A virtual TPM.
                              type: boolean
                    diagnostics:
                      description: Diagnostics.
                      type: object
                      properties:
                        boot:
                          description: The boot log.
                          type: object
                          properties:
                            storageAccountType:
                              type: string
                              enum:
                                - Managed
                                - UserManaged
                                - Disabled
                              description: Where the boot log is kept.
                            userManaged:
                              description: Your own storage account.
                              type: object
                              properties:
                                storageAccountURI:
                                  type: string
                                  maxLength: 1024
                                  pattern: ^https://
                                  description: The blob address of the storage account.
                              required:
                                - storageAccountURI
                          required:
                            - storageAccountType
                    vmExtensions:
                      description: Extensions to install.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: Its name, which is also its type.
                          publisher:
                            type: string
                            description: Who publishes it.
                          version:
                            type: string
                            description: Its version.
                          settings:
                            description: Its settings.
                            type: object
                            additionalProperties:
                              type: string
                          protectedSettings:
                            description: Settings that Azure keeps encrypted.
                            type: object
                            additionalProperties:
                              type: string
                        required:
                          - name
                          - publisher
                          - version
                    disableVMBootstrapExtension:
                      description: False installs the extension that waits for bootstrap to succeed.
                      type: boolean
                    vmSize:
                      type: string
                      description: Such as Standard_D2s_v3. A change replaces all instances.
                    terminateNotificationTimeout:
                      description: Gives an instance 5 to 15 minutes of notice before it is deleted.
                      type: integer
                  required:
                    - osDisk
                    - vmSize
                  description: What each instance is made from.
                additionalTags:
                  description: Tags for the scale set. They win over the cluster's.
                  type: object
                  additionalProperties:
                    type: string
                orchestrationMode:
                  description: The kind of scale set. Flexible needs Kubernetes 1.26 or later.
                  type: string
                  enum:
                    - Flexible
                    - Uniform
                  default: Uniform
                strategy:
                  description: How instances are replaced.
                  type: object
                  properties:
                    type:
                      description: RollingUpdate.
                      type: string
                      enum:
                        - RollingUpdate
                      default: RollingUpdate
                    rollingUpdate:
                      description: The pace of a rolling update.
                      type: object
                      properties:
                        maxSurge:
                          description: "How many instances may be added meanwhile: a number, or a percentage that is rounded up."
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          default: 1
                        maxUnavailable:
                          description: "How many may be unready meanwhile: a number, or a percentage that is rounded down."
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          default: 0
                        deletePolicy:
                          description: Which go first.
                          type: string
                          enum:
                            - Random
                            - Newest
                            - Oldest
                          default: Oldest
                  default:
                    type: RollingUpdate
                    rollingUpdate:
                      maxSurge: 1
                      maxUnavailable: 0
                      deletePolicy: Oldest
                platformFaultDomainCount:
                  description: Over how many fault domains the instances are spread. 1 by default for Flexible.
                  type: integer
                  format: int32
                zoneBalance:
                  description: Keeps the zones strictly even. It needs two zones or more.
                  type: boolean
                providerID:
                  description: The ID of the scale set, filled in once it exists.
                  type: string
                providerIDList:
                  description: The IDs of its instances, filled in.
                  type: array
                  items:
                    type: string
              required:
                - location
                - template
              description: What to build.
            status:
              type: object
              properties:
                ready:
                  description: Whether the scale set is there and has not failed.
                  type: boolean
                initialization:
                  description: What Cluster API waits for.
                  type: object
                  properties:
                    provisioned:
                      description: Whether provisioning has finished once. It is never cleared.
                      type: boolean
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        minLength: 1
                        maxLength: 256
                        description: What the condition is about.
                      status:
                        type: string
                        description: True, False or Unknown.
                      severity:
                        description: Error, Warning or Info, when the status is False.
                        type: string
                        maxLength: 32
                      reason:
                        description: Why, as one CamelCase word.
                        type: string
                        minLength: 1
                        maxLength: 256
                      message:
                        description: Why, in full, and what to do about it.
                        type: string
                        minLength: 1
                        maxLength: 10240
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                    required:
                      - type
                      - status
                      - lastTransitionTime
                  description: The state of the object, in the form of Cluster API's v1beta1 contract.
                longRunningOperationStates:
                  description: The operations that Azure is still working on.
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: PUT, PATCH or DELETE.
                      serviceName:
                        type: string
                        description: The kind of resource.
                      name:
                        type: string
                        description: The name of the resource.
                      resourceGroup:
                        description: The resource group of the resource.
                        type: string
                      data:
                        type: string
                        description: Where to ask for the outcome, encoded.
                    required:
                      - type
                      - serviceName
                      - name
                      - data
                failureReason:
                  description: Not written.
                  type: string
                failureMessage:
                  description: Not written.
                  type: string
                provisioningState:
                  description: The provisioning state in Azure.
                  type: string
                replicas:
                  description: How many instances have a ready Node.
                  type: integer
                  format: int32
                lastReconciledReplicas:
                  description: The MachinePool's replicas when the pool last had no instance too many.
                  type: integer
                  format: int32
                image:
                  description: The image that new instances get.
                  type: object
                  properties:
                    id:
                      description: The resource ID of an image, or its path in a community or shared gallery.
                      type: string
                    marketplace:
                      description: An image from the Azure Marketplace.
                      type: object
                      properties:
                        publisher:
                          type: string
                          minLength: 1
                          description: Who publishes the image.
                        offer:
                          type: string
                          minLength: 1
                          description: The product.
                        sku:
                          type: string
                          minLength: 1
                          description: The edition of the product.
                        version:
                          type: string
                          minLength: 1
                          description: Its version, or latest.
                        thirdPartyImage:
                          description: Whether the image needs a purchase plan.
                          type: boolean
                          default: false
                      required:
                        - publisher
                        - offer
                        - sku
                        - version
                    computeGallery:
                      description: An image from a community gallery, or from a private one if subscription and group are given.
                      type: object
                      properties:
                        gallery:
                          type: string
                          minLength: 1
                          description: The name of the gallery.
                        name:
                          type: string
                          minLength: 1
                          description: The name of the image.
                        version:
                          type: string
                          minLength: 1
                          description: Its version, or latest.
                        subscriptionID:
                          description: The subscription of a private gallery.
                          type: string
                        resourceGroup:
                          description: The resource group of a private gallery.
                          type: string
                        plan:
                          description: The purchase plan.
                          type: object
                          properties:
                            publisher:
                              type: string
                              minLength: 1
                              description: Who publishes the image.
                            offer:
                              type: string
                              minLength: 1
                              description: The product.
                            sku:
                              type: string
                              minLength: 1
                              description: The edition of the product.
                          required:
                            - publisher
                            - offer
                            - sku
                      required:
                        - gallery
                        - name
                        - version
                    sharedGallery:
                      description: An image from a private gallery. The older form of computeGallery.
                      type: object
                      properties:
                        gallery:
                          type: string
                          minLength: 1
                          description: The name of the gallery.
                        name:
                          type: string
                          minLength: 1
                          description: The name of the image.
                        version:
                          type: string
                          minLength: 1
                          description: Its version, or latest.
                        subscriptionID:
                          type: string
                          minLength: 1
                          description: The subscription of the gallery.
                        resourceGroup:
                          type: string
                          minLength: 1
                          description: The resource group of the gallery.
                        publisher:
                          description: The publisher of the purchase plan.
                          type: string
                        offer:
                          description: The product of the purchase plan.
                          type: string
                        sku:
                          description: The name of the purchase plan.
                          type: string
                      required:
                        - gallery
                        - name
                        - version
                        - subscriptionID
                        - resourceGroup
                infrastructureMachineKind:
                  description: Tells Cluster API to make a Machine for each AzureMachinePoolMachine.
                  type: string
                version:
                  description: Not written.
                  type: string
                instances:
                  description: "Not written: see the AzureMachinePoolMachines."
                  type: array
                  items:
                    type: object
                    properties:
                      instanceID:
                        description: Not written.
                        type: string
                      instanceName:
                        description: Not written.
                        type: string
                      latestModelApplied:
                        type: boolean
                        description: Not written.
                      providerID:
                        description: Not written.
                        type: string
                      provisioningState:
                        description: The provisioning state in Azure.
                        type: string
                      version:
                        description: Not written.
                        type: string
                    required:
                      - latestModelApplied
              description: How far it has come.
