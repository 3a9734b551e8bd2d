# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedmachinepooltemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureManagedMachinePoolTemplate
    listKind: AzureManagedMachinePoolTemplateList
    plural: azuremanagedmachinepooltemplates
    singular: azuremanagedmachinepooltemplate
    shortNames:
      - ammpt
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to give each MachinePool its own AzureManagedMachinePool.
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
                        name:
                          description: The name in Azure. The object's by default.
                          type: string
                        mode:
                          type: string
                          enum:
                            - System
                            - User
                          description: A cluster needs at least one System pool.
                        sku:
                          type: string
                          description: The VM size, such as Standard_D2s_v3.
                        osType:
                          description: The operating system.
                          type: string
                          enum:
                            - Linux
                            - Windows
                          default: Linux
                        osDiskSizeGB:
                          description: AKS's choice by default.
                          type: integer
                        osDiskType:
                          description: Where the OS disk is kept.
                          type: string
                          enum:
                            - Ephemeral
                            - Managed
                          default: Managed
                        kubeletDiskType:
                          description: The disk for the kubelet's data.
                          type: string
                          enum:
                            - OS
                            - Temporary
                        availabilityZones:
                          description: The zones of its Nodes.
                          type: array
                          items:
                            type: string
                        subnetName:
                          description: A subnet of the cluster's network. The control plane's by default.
                          type: string
                        maxPods:
                          description: "The Pods of one Node: 10 to 250."
                          type: integer
                        nodeLabels:
                          description: Labels for its Nodes.
                          type: object
                          additionalProperties:
                            type: string
                        taints:
                          description: Taints for its Nodes.
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                description: The key.
                              value:
                                type: string
                                description: The value.
                              effect:
                                type: string
                                enum:
                                  - NoSchedule
                                  - NoExecute
                                  - PreferNoSchedule
                                description: What it does.
                            required:
                              - key
                              - value
                              - effect
                        additionalTags:
                          description: Tags for its scale set.
                          type: object
                          additionalProperties:
                            type: string
                        scaling:
                          description: Lets AKS's autoscaler set the replicas.
                          type: object
                          properties:
                            minSize:
                              description: The fewest Nodes.
                              type: integer
                            maxSize:
                              description: The most Nodes.
                              type: integer
                        scaleDownMode:
                          description: What shrinking does to a VM.
                          type: string
                          enum:
                            - Deallocate
                            - Delete
                          default: Delete
                        scaleSetPriority:
                          description: Spot makes its Nodes spot VMs.
                          type: string
                          enum:
                            - Regular
                            - Spot
                        spotMaxPrice:
                          description: The most to pay, in US dollars an hour. -1 is the regular price.
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$
                        enableUltraSSD:
                          description: Allows Ultra disks.
                          type: boolean
                        enableFIPS:
                          description: Uses a FIPS image.
                          type: boolean
                        enableEncryptionAtHost:
                          description: Encrypts temporary disks and caches too.
                          type: boolean
                        enableNodePublicIP:
                          description: Gives each Node a public address.
                          type: boolean
                        nodePublicIPPrefixID:
                          description: The resource ID of the prefix that those come from.
                          type: string
                        kubeletConfig:
                          description: The kubelet's settings.
                          type: object
                          properties:
                            allowedUnsafeSysctls:
                              description: The unsafe sysctls that Pods may set.
                              type: array
                              items:
                                type: string
                            containerLogMaxFiles:
                              description: How many of a container's log files are kept.
                              type: integer
                              minimum: 2
                            containerLogMaxSizeMB:
                              description: The size of each.
                              type: integer
                            cpuCfsQuota:
                              description: Enforces CPU limits.
                              type: boolean
                            cpuCfsQuotaPeriod:
                              description: Their period, such as 100ms.
                              type: string
                            cpuManagerPolicy:
                              description: Whether Pods can have CPUs of their own.
                              type: string
                              enum:
                                - none
                                - static
                            failSwapOn:
                              description: False lets the kubelet start with swap.
                              type: boolean
                            imageGcHighThreshold:
                              description: Above this use of the disk, images are removed.
                              type: integer
                              minimum: 0
                              maximum: 100
                            imageGcLowThreshold:
                              description: Below this use, none is.
                              type: integer
                              minimum: 0
                              maximum: 100
                            podMaxPids:
                              description: How many processes a Pod may have.
                              type: integer
                              minimum: -1
                            topologyManagerPolicy:
                              description: How Pods are aligned to NUMA nodes.
                              type: string
                              enum:
                                - none
                                - best-effort
                                - restricted
                                - single-numa-node
                        linuxOSConfig:
                          description: Linux's settings.
                          type: object
                          properties:
                            swapFileSizeMB:
                              description: The size of a swap file.
                              type: integer
                              minimum: 1
                            sysctls:
                              description: The kernel's settings.
                              type: object
                              properties:
                                fsAioMaxNr:
                                  description: fs.aio-max-nr.
                                  type: integer
                                  minimum: 65536
                                  maximum: 6553500
                                fsFileMax:
                                  description: fs.file-max.
                                  type: integer
                                  minimum: 8192
                                  maximum: 12000500
                                fsInotifyMaxUserWatches:
                                  description: fs.inotify.max_user_watches.
                                  type: integer
                                  minimum: 781250
                                  maximum: 2097152
                                fsNrOpen:
                                  description: fs.nr_open.
                                  type: integer
                                  minimum: 8192
                                  maximum: 20000500
                                kernelThreadsMax:
                                  description: kernel.threads-max.
                                  type: integer
                                  minimum: 20
                                  maximum: 513785
                                netCoreNetdevMaxBacklog:
                                  description: net.core.netdev_max_backlog.
                                  type: integer
                                  minimum: 1000
                                  maximum: 3240000
                                netCoreOptmemMax:
                                  description: net.core.optmem_max.
                                  type: integer
                                  minimum: 20480
                                  maximum: 4194304
                                netCoreRmemDefault:
                                  description: net.core.rmem_default.
                                  type: integer
                                  minimum: 212992
                                  maximum: 134217728
                                netCoreRmemMax:
                                  description: net.core.rmem_max.
                                  type: integer
                                  minimum: 212992
                                  maximum: 134217728
                                netCoreSomaxconn:
                                  description: net.core.somaxconn.
                                  type: integer
                                  minimum: 4096
                                  maximum: 3240000
                                netCoreWmemDefault:
                                  description: net.core.wmem_default.
                                  type: integer
                                  minimum: 212992
                                  maximum: 134217728
                                netCoreWmemMax:
                                  description: net.core.wmem_max.
                                  type: integer
                                  minimum: 212992
                                  maximum: 134217728
                                netIpv4NeighDefaultGcThresh1:
                                  description: net.ipv4.neigh.default.gc_thresh1.
                                  type: integer
                                  minimum: 128
                                  maximum: 80000
                                netIpv4NeighDefaultGcThresh2:
                                  description: net.ipv4.neigh.default.gc_thresh2.
                                  type: integer
                                  minimum: 512
                                  maximum: 90000
                                netIpv4NeighDefaultGcThresh3:
                                  description: net.ipv4.neigh.default.gc_thresh3.
                                  type: integer
                                  minimum: 1024
                                  maximum: 100000
                                netIpv4TCPFinTimeout:
                                  description: net.ipv4.tcp_fin_timeout.
                                  type: integer
                                  minimum: 5
                                  maximum: 120
                                netIpv4TCPKeepaliveProbes:
                                  description: net.ipv4.tcp_keepalive_probes.
                                  type: integer
                                  minimum: 1
                                  maximum: 15
                                netIpv4TCPKeepaliveTime:
                                  description: net.ipv4.tcp_keepalive_time.
                                  type: integer
                                  minimum: 30
                                  maximum: 432000
                                netIpv4TCPMaxSynBacklog:
                                  description: net.ipv4.tcp_max_syn_backlog.
                                  type: integer
                                  minimum: 128
                                  maximum: 3240000
                                netIpv4TCPMaxTwBuckets:
                                  description: net.ipv4.tcp_max_tw_buckets.
                                  type: integer
                                  minimum: 8000
                                  maximum: 1440000
                                netIpv4TCPkeepaliveIntvl:
                                  description: net.ipv4.tcp_keepalive_intvl.
                                  type: integer
                                  minimum: 1
                                  maximum: 75
                                netNetfilterNfConntrackBuckets:
                                  description: net.netfilter.nf_conntrack_buckets.
                                  type: integer
                                  minimum: 65536
                                  maximum: 147456
                                netNetfilterNfConntrackMax:
                                  description: net.netfilter.nf_conntrack_max.
                                  type: integer
                                  minimum: 131072
                                  maximum: 1048576
                                vmMaxMapCount:
                                  description: vm.max_map_count.
                                  type: integer
                                  minimum: 65530
                                  maximum: 262144
                                vmSwappiness:
                                  description: vm.swappiness.
                                  type: integer
                                  minimum: 0
                                  maximum: 100
                                vmVfsCachePressure:
                                  description: vm.vfs_cache_pressure.
                                  type: integer
                                  minimum: 1
                                  maximum: 500
                                netIpv4IPLocalPortRange:
                                  description: net.ipv4.ip_local_port_range, such as "32768 60999".
                                  type: string
                                netIpv4TCPTwReuse:
                                  description: net.ipv4.tcp_tw_reuse.
                                  type: boolean
                            transparentHugePageDefrag:
                              description: When memory is compacted for huge pages.
                              type: string
                              enum:
                                - always
                                - defer
                                - defer+madvise
                                - madvise
                                - never
                            transparentHugePageEnabled:
                              description: When huge pages are used.
                              type: string
                              enum:
                                - always
                                - madvise
                                - never
                        asoManagedClustersAgentPoolPatches:
                          description: Merge patches in the form of Azure Service Operator's ManagedClustersAgentPool, applied last.
                          type: array
                          items:
                            type: string
                      required:
                        - mode
                        - sku
                      description: Its spec.
                  required:
                    - spec
                  description: What each AzureManagedMachinePool is copied from.
              required:
                - template
              description: The template.
