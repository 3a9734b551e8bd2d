# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tfcmanagedcontrolplanes.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"controlplane-tfc","references":[{"path":"spec.token.secretKeyRef","group":"","kind":"Secret"}],"approval":{"plan":"status.terraform.runID","reasons":["AwaitingApproval"],"annotation":"pentad/approve","details":{"operation":"status.terraform.operation","changes":"status.terraform.plan"}}}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: TFCManagedControlPlane
    listKind: TFCManagedControlPlaneList
    plural: tfcmanagedcontrolplanes
    singular: tfcmanagedcontrolplane
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Version
          type: string
          jsonPath: .spec.version
        - name: Organization
          type: string
          jsonPath: .spec.organization
        - name: Workspace
          type: string
          jsonPath: .spec.workspace
        - name: Module
          type: string
          jsonPath: .spec.module.source
        - name: Module Version
          type: string
          jsonPath: .spec.module.version
        - name: Run Status
          type: string
          jsonPath: .status.terraform.runStatus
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
          description: A managed Kubernetes cluster that a Terraform module builds in HCP Terraform.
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
                organization:
                  type: string
                  description: The name of the organization. It cannot be changed once a run exists.
                workspace:
                  type: string
                  description: The name of an existing workspace, for this object alone. Fixed once a run exists.
                token:
                  type: object
                  properties:
                    secretKeyRef:
                      type: object
                      properties:
                        name:
                          description: A Secret in the same namespace.
                          type: string
                        key:
                          type: string
                          description: The key in that Secret.
                        optional:
                          description: "Has no effect: nothing runs without the value."
                          type: boolean
                      required:
                        - key
                      x-kubernetes-map-type: atomic
                      description: Where the token is.
                  required:
                    - secretKeyRef
                  description: A user or team API token. An organization token cannot start runs.
                module:
                  type: object
                  properties:
                    source:
                      type: string
                      description: The address of the module, as Terraform takes it.
                    version:
                      description: A version constraint. Only for a module from a registry.
                      type: string
                  required:
                    - source
                  description: The Terraform module to run.
                variables:
                  description: Further arguments for the module.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The module's argument. With no value here, the workspace's variable of this name.
                      value:
                        description: Any JSON value. Strings are passed as typed, never evaluated.
                        x-kubernetes-preserve-unknown-fields: true
                      valueFrom:
                        description: Text from a Secret, which is kept in the workspace as a sensitive variable.
                        type: object
                        properties:
                          secretKeyRef:
                            type: object
                            properties:
                              name:
                                description: A Secret in the same namespace.
                                type: string
                              key:
                                type: string
                                description: The key in that Secret.
                              optional:
                                description: "Has no effect: nothing runs without the value."
                                type: boolean
                            required:
                              - key
                            x-kubernetes-map-type: atomic
                            description: Where the text is.
                        required:
                          - secretKeyRef
                    required:
                      - name
                autoApply:
                  type: boolean
                  description: With false, each change and the destroy wait for a person to approve the plan.
                autoApprove:
                  type: object
                  properties:
                    destroy:
                      description: The most resources that a plan may destroy or replace. No limit when it is absent.
                      type: integer
                      minimum: 0
                      format: int32
                    protect:
                      description: Addresses that a plan may not destroy or replace, such as `azurerm_postgresql_*` or `module.db`. `*` stands for any text. A pattern matches in every module, and covers instances and submodules.
                      maxItems: 100
                      type: array
                      items:
                        type: string
                        minLength: 1
                        maxLength: 512
                  description: Limits automatic approval. A plan past these limits waits for a person.
                deletionPolicy:
                  description: What deleting this object does to what the module built. Destroy by default.
                  type: string
                  enum:
                    - Destroy
                    - Retain
                refreshInterval:
                  description: How long after the last run a refresh-only run reads the outputs again, such as 30m.
                  type: string
                version:
                  type: string
                  description: The Kubernetes version, passed to the module as typed.
                controlPlaneEndpoint:
                  description: Written by the controller, from the module's outputs.
                  type: object
                  properties:
                    host:
                      type: string
                      description: A name or an IP address.
                    port:
                      type: integer
                      format: int32
                      description: The TCP port.
                  required:
                    - host
                    - port
              required:
                - organization
                - workspace
                - token
                - module
                - autoApply
                - version
              description: The module and where to run it.
            status:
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
                observedGeneration:
                  description: The generation that was last reconciled without an error.
                  type: integer
                  format: int64
                terraform:
                  type: object
                  properties:
                    workspaceID:
                      description: The workspace that the other fields are about.
                      type: string
                    mark:
                      description: The object's mark, once the workspace's runs have shown that the workspace is its own.
                      type: string
                    checkedRunID:
                      description: The workspace's current run at that time. A later one is checked again.
                      type: string
                    configurationVersionID:
                      description: The root module that was last uploaded.
                      type: string
                    configurationHash:
                      description: The digest of that root module.
                      type: string
                    configurationUploadedAt:
                      description: When it was uploaded.
                      type: string
                      format: date-time
                    runID:
                      description: The latest run.
                      type: string
                    previousRunID:
                      description: The run before it.
                      type: string
                    runStatus:
                      description: The latest run's status, in the service's words.
                      type: string
                    runStartedAt:
                      description: When it was asked for.
                      type: string
                      format: date-time
                    awaitingApprovalSince:
                      description: When it was first seen to wait for a person.
                      type: string
                      format: date-time
                    plan:
                      description: What its plan does, once that has waited for approval.
                      type: object
                      properties:
                        add:
                          description: Resources to add.
                          type: integer
                          format: int32
                        change:
                          description: Resources to change.
                          type: integer
                          format: int32
                        destroy:
                          description: Resources to destroy or replace.
                          type: integer
                          format: int32
                        destroyed:
                          description: The first 20 of those, if the token may read them.
                          type: array
                          items:
                            type: string
                    runFinishedAt:
                      description: When it was seen to have ended.
                      type: string
                      format: date-time
                    runError:
                      description: What its log says went wrong.
                      type: string
                    operation:
                      description: What it is for.
                      type: string
                      enum:
                        - Reconcile
                        - Refresh
                        - Destroy
                    inputsHash:
                      description: The digest of the module, arguments and variables that it was started for.
                      type: string
                    kubernetesVersion:
                      description: The Kubernetes version that it was started for.
                      type: string
                    source:
                      description: The MachinePool that it was started for. An older one shows that etcd has gone back.
                      type: object
                      properties:
                        uid:
                          description: Its UID.
                          type: string
                        generation:
                          description: Its generation.
                          type: integer
                          format: int64
                    attempt:
                      description: Counts this object's runs. A run's message names its number.
                      type: integer
                      format: int32
                    failures:
                      description: How many runs before it failed in a row.
                      type: integer
                      format: int32
                    needsApproval:
                      description: Runs wait for a person, since the spec may be older than what the workspace holds.
                      type: boolean
                    refusedPlan:
                      description: What the plan would have destroyed, if it was discarded because the object is protected.
                      type: string
                    destroyed:
                      description: A later run of this object has destroyed what the status showed.
                      type: boolean
                    publishedRunID:
                      description: The last run whose outputs were published.
                      type: string
                    appliedConfigurationVersionID:
                      description: The root module of that run.
                      type: string
                    stateVersionID:
                      description: The state that the published outputs are from.
                      type: string
                  description: Progress in HCP Terraform.
                ready:
                  description: True from the first time that the cluster was built. Later trouble shows in the conditions.
                  default: false
                  type: boolean
                initialized:
                  description: True from the first time that the cluster was built. Later trouble shows in the conditions.
                  type: boolean
                initialization:
                  description: What Cluster API waits for.
                  type: object
                  properties:
                    controlPlaneInitialized:
                      description: True from the first time that the cluster was built. Later trouble shows in the conditions.
                      type: boolean
                    provisioned:
                      description: True from the first time that the cluster was built. Later trouble shows in the conditions.
                      type: boolean
                externalManagedControlPlane:
                  description: "Always true: there are no control plane Machines."
                  type: boolean
                version:
                  description: The Kubernetes version that was last applied, in full.
                  type: string
                certificateExpiresAt:
                  description: When the kubeconfig's client certificate expires, if it has one.
                  type: string
                  format: date-time
                versions:
                  description: The versions that the control plane runs.
                  type: array
                  items:
                    type: object
                    properties:
                      version:
                        type: string
                        description: The same as status.version.
                    required:
                      - version
              description: What has been built.
          x-kubernetes-validations:
            - rule: "!(has(oldSelf.status) && has(oldSelf.status.terraform) && (has(oldSelf.status.terraform.runID) || has(oldSelf.status.terraform.attempt))) || self.spec.organization == oldSelf.spec.organization && self.spec.workspace == oldSelf.spec.workspace"
              message: "organization and workspace cannot be changed once a run exists: the state is in that workspace"
