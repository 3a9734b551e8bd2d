# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: azureclusteridentities.infrastructure.cluster.x-k8s.io
  labels:
    cluster.x-k8s.io/v1beta2: v1beta1
    clusterctl.cluster.x-k8s.io: ""
    clusterctl.cluster.x-k8s.io/move-hierarchy: ""
  annotations:
    pentad/guide: '{"provider":"infra-azure"}'
spec:
  group: infrastructure.cluster.x-k8s.io
  scope: Namespaced
  names:
    kind: AzureClusterIdentity
    listKind: AzureClusterIdentityList
    plural: azureclusteridentities
    singular: azureclusteridentity
    categories:
      - cluster-api
      - pentad
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          description: Credentials for Azure, and the namespaces whose clusters may use them.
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
                type:
                  type: string
                  enum:
                    - ServicePrincipal
                    - ManualServicePrincipal
                    - ServicePrincipalCertificate
                    - WorkloadIdentity
                    - UserAssignedMSI
                    - UserAssignedIdentityCredential
                  description: How to sign in. Cannot be changed.
                tenantID:
                  type: string
                  description: The Microsoft Entra tenant.
                clientID:
                  type: string
                  description: The client ID of the application or managed identity.
                clientSecret:
                  description: The Secret with the password or the certificate, under the key clientSecret.
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace. The identity's by default.
                      type: string
                  x-kubernetes-map-type: atomic
                certPath:
                  description: A certificate and its key, as a PEM file in the controller's Pod.
                  type: string
                resourceID:
                  description: The resource ID of a UserAssignedMSI. It signs in by its clientID.
                  type: string
                userAssignedIdentityCredentialsPath:
                  description: The credentials of a managed identity, as a file in the controller's Pod.
                  type: string
                userAssignedIdentityCredentialsCloudType:
                  description: "The cloud of that file: public, china or usgovernment."
                  type: string
                allowedNamespaces:
                  description: "Whose clusters may use it. Absent: none, not even those of its own namespace. Empty: all."
                  type: object
                  properties:
                    list:
                      description: Namespaces by name.
                      type: array
                      items:
                        type: string
                    selector:
                      description: Namespaces by label. An empty selector matches none.
                      type: object
                      properties:
                        matchLabels:
                          description: Labels that must all be present, with these values.
                          type: object
                          additionalProperties:
                            type: string
                        matchExpressions:
                          description: Tests that must all pass.
                          type: array
                          items:
                            type: object
                            properties:
                              key:
                                type: string
                                description: The label to test.
                              operator:
                                type: string
                                description: In, NotIn, Exists or DoesNotExist.
                              values:
                                description: The values for In and NotIn.
                                type: array
                                items:
                                  type: string
                            required:
                              - key
                              - operator
                      x-kubernetes-map-type: atomic
              required:
                - type
                - tenantID
                - clientID
              description: Who to sign in as.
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
              description: Not written.
