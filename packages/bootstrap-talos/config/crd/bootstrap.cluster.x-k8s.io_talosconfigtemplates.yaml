# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: talosconfigtemplates.bootstrap.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1alpha3: v1alpha3
    cluster.x-k8s.io/v1alpha4: v1alpha3
    cluster.x-k8s.io/v1beta1: v1alpha3
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"bootstrap-talos"}'
spec:
  group: bootstrap.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: TalosConfigTemplate
    listKind: TalosConfigTemplateList
    plural: talosconfigtemplates
    singular: talosconfigtemplate
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha3
      served: true
      storage: false
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: What Cluster API copies to give each Machine of a set its own TalosConfig.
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
                  description: What each TalosConfig is copied from.
              required:
                - template
              description: The template. Its spec cannot be changed.
            status:
              type: object
              properties: {}
              description: Always empty.
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: ClusterClass
          type: string
          jsonPath: .metadata.ownerReferences[?(@.kind=="ClusterClass")].name
        - name: Cluster
          type: string
          jsonPath: .metadata.ownerReferences[?(@.kind=="Cluster")].name
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: What Cluster API copies to give each Machine of a set its own TalosConfig.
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
                  description: What each TalosConfig is copied from.
              required:
                - template
              description: The template. Its spec cannot be changed.
            status:
              type: object
              properties: {}
              description: Always empty.
