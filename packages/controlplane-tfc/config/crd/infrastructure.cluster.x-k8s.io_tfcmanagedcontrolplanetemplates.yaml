# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tfcmanagedcontrolplanetemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta1: v1alpha1
    cluster.x-k8s.io/v1beta2: v1alpha1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"controlplane-tfc"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: TFCManagedControlPlaneTemplate
    listKind: TFCManagedControlPlaneTemplateList
    plural: tfcmanagedcontrolplanetemplates
    singular: tfcmanagedcontrolplanetemplate
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to give each Cluster its own TFCManagedControlPlane.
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
                      required:
                        - organization
                        - token
                        - module
                        - autoApply
                      description: The TFCManagedControlPlane's spec.
                  required:
                    - spec
                  description: What each TFCManagedControlPlane is copied from.
              required:
                - template
              description: The template.
