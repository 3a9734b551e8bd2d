# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterctlconfigs.turtles-capi.cattle.io
  annotations:
    pentad/guide: '{"provider":"turtles-rancher"}'
spec:
  group: turtles-capi.cattle.io
  scope: Namespaced
  names:
    kind: ClusterctlConfig
    listKind: ClusterctlConfigList
    plural: clusterctlconfigs
    singular: clusterctlconfig
    categories:
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Where providers and their images come from. Only the one in the controller's namespace counts.
          type: object
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What differs from the built-in settings.
              type: object
              properties:
                providers:
                  description: Adds providers, or replaces them by name and type.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The provider's name.
                      type:
                        type: string
                        description: clusterctl's name for its type, such as InfrastructureProvider.
                      url:
                        type: string
                        description: Its components file. A version as the second-last segment pins the provider.
                    required:
                      - name
                      - type
                      - url
                images:
                  description: Adds image overrides, or replaces them by name.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: all, <provider label> or <provider label>/<image name>.
                      repository:
                        description: Replaces all that comes before the last slash.
                        type: string
                      tag:
                        description: Replaces the tag.
                        type: string
                    required:
                      - name
            status:
              type: object
              properties: {}
              description: Always empty.
          x-kubernetes-validations:
            - rule: self.metadata.name == 'clusterctl-config'
              message: the name must be clusterctl-config
