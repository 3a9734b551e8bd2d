# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: talosconfigs.bootstrap.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1alpha3: v1alpha3
    cluster.x-k8s.io/v1alpha4: v1alpha3
    cluster.x-k8s.io/v1beta1: v1alpha3
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"bootstrap-talos"}'
spec:
  group: bootstrap.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: TalosConfig
    listKind: TalosConfigList
    plural: talosconfigs
    singular: talosconfig
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha3
      served: true
      storage: false
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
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
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: The Talos machine config of one Machine or MachinePool.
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
                generateType:
                  type: string
                  description: 'What to make: controlplane, init, worker, or none to use data. join and "" mean worker.'
                talosVersion:
                  description: The Talos version whose config layout and defaults to use, such as v1.13. It installs nothing.
                  type: string
                data:
                  description: The whole machine config, when generateType is none.
                  type: string
                configPatches:
                  description: JSON Patch operations, applied first.
                  type: array
                  items:
                    type: object
                    properties:
                      op:
                        type: string
                        description: add, remove, replace or test.
                      path:
                        type: string
                        description: A JSON Pointer into the main document, such as /machine/install/disk.
                      value:
                        description: What to add, replace with or test for.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - op
                      - path
                strategicPatches:
                  description: Patches as talosctl takes them, applied in order after configPatches.
                  type: array
                  items:
                    type: string
                hostname:
                  description: Where the hostname comes from. Pools ignore it.
                  type: object
                  properties:
                    source:
                      description: MachineName or InfrastructureName. Empty leaves the hostname to Talos.
                      type: string
              required:
                - generateType
              description: How to make the machine config. It cannot be changed.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that was last reconciled without an error.
                  type: integer
                  format: int64
                talosConfig:
                  description: An admin client config, only where the TalosControlPlane has controlPlaneConfig.init.
                  type: string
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
                failureReason:
                  description: Never set.
                  type: string
                failureMessage:
                  description: Never set.
                  type: string
                dataSecretName:
                  description: The Secret that holds the machine config, under the key value.
                  type: string
                ready:
                  description: True from the moment that the machine config exists.
                  type: boolean
                v1beta2Status:
                  description: The fields of Cluster API's v1beta2 contract.
                  type: object
                  properties:
                    conditions:
                      type: array
                      items:
                        type: object
                        properties:
                          type:
                            type: string
                            maxLength: 316
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                            description: What the condition is about.
                          status:
                            type: string
                            enum:
                              - "True"
                              - "False"
                              - Unknown
                            description: Whether it holds.
                          reason:
                            type: string
                            minLength: 1
                            maxLength: 1024
                            pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                            description: Why, as one CamelCase word.
                          message:
                            type: string
                            maxLength: 32768
                            description: Why, in full, and what to do about it.
                          lastTransitionTime:
                            type: string
                            format: date-time
                            description: When the status last changed.
                          observedGeneration:
                            description: The generation that the condition describes.
                            type: integer
                            minimum: 0
                            format: int64
                        required:
                          - type
                          - status
                          - reason
                          - message
                          - lastTransitionTime
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys:
                        - type
                      description: The state of the object, one aspect each.
              description: What has been made.
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Cluster
          type: string
          jsonPath: .metadata.labels['cluster\.x-k8s\.io/cluster-name']
        - name: Initialized
          type: string
          jsonPath: .status.initialization.dataSecretCreated
        - name: Bootstrap secret
          type: string
          jsonPath: .status.dataSecretName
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
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: The Talos machine config of one Machine or MachinePool.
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
                generateType:
                  type: string
                  enum:
                    - controlplane
                    - init
                    - worker
                    - none
                    - join
                    - ""
                  description: 'What to make: controlplane, init, worker, or none to use data. join and "" mean worker.'
                talosVersion:
                  description: The Talos version whose config layout and defaults to use, such as v1.13. It installs nothing.
                  type: string
                data:
                  description: The whole machine config, when generateType is none.
                  type: string
                configPatches:
                  description: JSON Patch operations, applied first.
                  type: array
                  items:
                    type: object
                    properties:
                      op:
                        type: string
                        description: add, remove, replace or test.
                      path:
                        type: string
                        description: A JSON Pointer into the main document, such as /machine/install/disk.
                      value:
                        description: What to add, replace with or test for.
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                      - op
                      - path
                strategicPatches:
                  description: Patches as talosctl takes them, applied in order after configPatches.
                  type: array
                  items:
                    type: string
                hostname:
                  description: Where the hostname comes from. Pools ignore it.
                  type: object
                  properties:
                    source:
                      description: MachineName or InfrastructureName. Empty leaves the hostname to Talos.
                      type: string
              required:
                - generateType
              description: How to make the machine config. It cannot be changed.
            status:
              type: object
              properties:
                observedGeneration:
                  description: The generation that was last reconciled without an error.
                  type: integer
                  format: int64
                talosConfig:
                  description: An admin client config, only where the TalosControlPlane has controlPlaneConfig.init.
                  type: string
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                        description: Why, as one CamelCase word.
                      message:
                        type: string
                        maxLength: 32768
                        description: Why, in full, and what to do about it.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      observedGeneration:
                        description: The generation that the condition describes.
                        type: integer
                        minimum: 0
                        format: int64
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                  description: The state of the object, one aspect each.
                dataSecretName:
                  description: The Secret that holds the machine config, under the key value.
                  type: string
                  minLength: 1
                  maxLength: 253
                initialization:
                  description: What Cluster API waits for.
                  type: object
                  properties:
                    dataSecretCreated:
                      description: True from the moment that the machine config exists.
                      type: boolean
                deprecated:
                  description: Fields that are kept for readers of v1alpha3.
                  type: object
                  properties:
                    v1beta:
                      description: The fields of Cluster API's v1beta1 contract.
                      type: object
                      properties:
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
                        failureReason:
                          description: Never set.
                          type: string
                        failureMessage:
                          description: Never set.
                          type: string
              description: What has been made.
