# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremachinepoolmachines.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureMachinePoolMachine
    listKind: AzureMachinePoolMachineList
    plural: azuremachinepoolmachines
    singular: azuremachinepoolmachine
    shortNames:
      - ampm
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
        - name: Version
          type: string
          jsonPath: .status.version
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
        - name: VMSS VM ID
          type: string
          jsonPath: .spec.providerID
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: One instance of a scale set. The controller makes these; to remove one, delete its Machine.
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
                providerID:
                  type: string
                  description: The ID of the instance.
                instanceID:
                  description: Its number in a Uniform scale set, or its name in a Flexible one.
                  type: string
              required:
                - providerID
              description: Which instance it is.
            status:
              type: object
              properties:
                ready:
                  description: Whether its Node is ready.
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
                instanceName:
                  description: The name of the instance in Azure.
                  type: string
                latestModelApplied:
                  description: Whether it has the scale set's image and size.
                  type: boolean
                nodeRef:
                  description: Its Node.
                  type: object
                  properties:
                    apiVersion:
                      description: Its API version.
                      type: string
                    kind:
                      description: Node.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Not used.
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
                version:
                  description: The version of its kubelet.
                  type: string
              description: How the instance is doing.
