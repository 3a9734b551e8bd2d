# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedclusters.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureManagedCluster
    listKind: AzureManagedClusterList
    plural: azuremanagedclusters
    singular: azuremanagedcluster
    shortNames:
      - amc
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
          description: "The infrastructure of an AKS Cluster. It builds nothing: the control plane does."
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What is copied from the control plane.
              type: object
              properties:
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
              description: How far it has come.
