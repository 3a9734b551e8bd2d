# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azureasomanagedclusters.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureASOManagedCluster
    listKind: AzureASOManagedClusterList
    plural: azureasomanagedclusters
    singular: azureasomanagedcluster
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: Write AzureASOManagedCluster as v1beta1, which has the same fields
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
          description: An AKS Cluster's infrastructure, as objects of Azure Service Operator.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What to apply.
              type: object
              properties:
                resources:
                  description: Azure Service Operator's objects, which are kept applied in this namespace.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                controlPlaneEndpoint:
                  description: Where the API server is reached. Filled in if it is empty.
                  type: object
                  properties:
                    host:
                      description: The host name.
                      type: string
                      maxLength: 512
                    port:
                      description: The port.
                      type: integer
                      format: int32
            status:
              type: object
              properties:
                ready:
                  description: Whether provisioning has finished once.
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
                resources:
                  description: How each of its objects is doing.
                  type: array
                  items:
                    type: object
                    properties:
                      ready:
                        type: boolean
                        description: Whether the operator says that it is ready.
                      resource:
                        type: object
                        properties:
                          group:
                            type: string
                            description: Its API group.
                          version:
                            type: string
                            description: Its version.
                          kind:
                            type: string
                            description: Its kind.
                          name:
                            type: string
                            description: Its name.
                        required:
                          - group
                          - version
                          - kind
                          - name
                        description: Which object it is.
                    required:
                      - ready
                      - resource
              description: How far it has come.
    - name: v1beta1
      served: true
      storage: true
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
          description: An AKS Cluster's infrastructure, as objects of Azure Service Operator.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What to apply.
              type: object
              properties:
                resources:
                  description: Azure Service Operator's objects, which are kept applied in this namespace.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                controlPlaneEndpoint:
                  description: Where the API server is reached. Filled in if it is empty.
                  type: object
                  properties:
                    host:
                      description: The host name.
                      type: string
                      maxLength: 512
                    port:
                      description: The port.
                      type: integer
                      format: int32
            status:
              type: object
              properties:
                ready:
                  description: Whether provisioning has finished once.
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
                resources:
                  description: How each of its objects is doing.
                  type: array
                  items:
                    type: object
                    properties:
                      ready:
                        type: boolean
                        description: Whether the operator says that it is ready.
                      resource:
                        type: object
                        properties:
                          group:
                            type: string
                            description: Its API group.
                          version:
                            type: string
                            description: Its version.
                          kind:
                            type: string
                            description: Its kind.
                          name:
                            type: string
                            description: Its name.
                        required:
                          - group
                          - version
                          - kind
                          - name
                        description: Which object it is.
                    required:
                      - ready
                      - resource
              description: How far it has come.
