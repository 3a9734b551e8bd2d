# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azureasomanagedclustertemplates.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureASOManagedClusterTemplate
    listKind: AzureASOManagedClusterTemplateList
    plural: azureasomanagedclustertemplates
    singular: azureasomanagedclustertemplate
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: Write AzureASOManagedClusterTemplate as v1beta1, which has the same fields
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to make each AzureASOManagedCluster.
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
                      description: Its spec.
                      type: object
                      properties:
                        resources:
                          description: Azure Service Operator's objects, which are kept applied in this namespace.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                  description: What each AzureASOManagedCluster is copied from.
              required:
                - template
              description: The template.
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a ClusterClass copies to make each AzureASOManagedCluster.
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
                      description: Its spec.
                      type: object
                      properties:
                        resources:
                          description: Azure Service Operator's objects, which are kept applied in this namespace.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                  description: What each AzureASOManagedCluster is copied from.
              required:
                - template
              description: The template.
