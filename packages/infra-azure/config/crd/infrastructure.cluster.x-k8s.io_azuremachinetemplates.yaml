# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremachinetemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureMachineTemplate
    listKind: AzureMachineTemplateList
    plural: azuremachinetemplates
    singular: azuremachinetemplate
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: What Cluster API copies to give each Machine of a set its own AzureMachine.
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
                        providerID:
                          description: The ID of the VM, filled in once it runs.
                          type: string
                        vmSize:
                          type: string
                          description: Such as Standard_D2s_v3. A change does not resize the VM, and shows in the Ready condition.
                        failureDomain:
                          description: The availability zone, unless the Machine names one.
                          type: string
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
                        additionalTags:
                          description: Tags for the VM and its network interfaces. They win over the cluster's.
                          type: object
                          additionalProperties:
                            type: string
                        additionalCapabilities:
                          description: Optional abilities of the VM.
                          type: object
                          properties:
                            ultraSSDEnabled:
                              description: Whether Ultra disks can be attached. On if a data disk is one.
                              type: boolean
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
                        allocatePublicIP:
                          description: Gives the machine a public address of its own.
                          type: boolean
                        enableIPForwarding:
                          description: Lets it pass on traffic for other addresses, as some CNIs need.
                          type: boolean
                        dnsServers:
                          description: DNS servers for the first network interface.
                          type: array
                          items:
                            type: string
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
                        disableExtensionOperations:
                          description: Forbids all extensions.
                          type: boolean
                        disableVMBootstrapExtension:
                          description: False installs the extension that waits for bootstrap to succeed.
                          type: boolean
                        capacityReservationGroupID:
                          description: The resource ID of a capacity reservation group to draw on.
                          type: string
                        virtualMachineScaleSetID:
                          description: The resource ID of a flexible scale set to join.
                          type: string
                      required:
                        - vmSize
                        - osDisk
                      description: Its spec.
                  required:
                    - spec
                  description: What each AzureMachine is copied from.
              required:
                - template
              description: The template. Its spec cannot be changed.
            status:
              type: object
              properties:
                capacity:
                  description: The CPU and memory of a machine, for scaling from zero.
                  type: object
                  additionalProperties:
                    anyOf:
                      - type: integer
                      - type: string
                    x-kubernetes-int-or-string: true
                nodeInfo:
                  description: What a Node would report, for scaling from zero.
                  type: object
                  properties:
                    architecture:
                      description: The processor architecture.
                      type: string
                      enum:
                        - amd64
                        - arm64
                    operatingSystem:
                      description: The operating system.
                      type: string
                      enum:
                        - linux
                        - windows
              description: What a machine from this template offers.
