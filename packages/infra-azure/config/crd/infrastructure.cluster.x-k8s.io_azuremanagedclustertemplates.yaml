# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azuremanagedclustertemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureManagedClusterTemplate
    listKind: AzureManagedClusterTemplateList
    plural: azuremanagedclustertemplates
    singular: azuremanagedclustertemplate
    shortNames:
      - amct
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to give each Cluster its own AzureManagedCluster.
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
                      properties: {}
                      description: Its spec, which is empty.
                  required:
                    - spec
                  description: What each AzureManagedCluster is copied from.
              required:
                - template
              description: The template.
