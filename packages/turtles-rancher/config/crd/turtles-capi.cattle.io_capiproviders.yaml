# Generated from src/api by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: capiproviders.turtles-capi.cattle.io
  annotations:
    pentad/guide: '{"reportsReady":true,"provider":"turtles-rancher","conditions":[{"type":"PreflightCheckPassed"},{"type":"ProviderInstalled"},{"type":"ProviderUpgraded"},{"type":"RancherCredentialsSecretMapped"},{"type":"RancherRegistered","on":{"group":"cluster.x-k8s.io","kind":"Cluster"}},{"type":"RancherAgentReady","on":{"group":"cluster.x-k8s.io","kind":"Cluster"}}]}'
spec:
  group: turtles-capi.cattle.io
  scope: Namespaced
  names:
    kind: CAPIProvider
    listKind: CAPIProviderList
    plural: capiproviders
    singular: capiprovider
    categories:
      - pentad
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: ProviderName
          type: string
          jsonPath: .status.name
        - name: InstalledVersion
          type: string
          jsonPath: .status.installedVersion
        - name: Phase
          type: string
          jsonPath: .status.phase
          priority: 1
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
          description: A Cluster API provider to install in this namespace and keep up to date.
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
                  description: core, infrastructure, bootstrap, controlPlane, addon, ipam or runtimeextension.
                name:
                  description: The provider's name. By default this object's.
                  type: string
                version:
                  description: The version to run, such as v1.2.3. If it is empty, the one that the source offers is written here.
                  type: string
                enableAutomaticUpdate:
                  description: Moves the version up to the one that the ClusterctlConfig pins.
                  type: boolean
                fetchConfig:
                  description: Where releases come from. By default the known address.
                  type: object
                  properties:
                    url:
                      description: "The components file: on GitHub, on GitLab, or any <base>/<version>/<file> with metadata.yaml beside it."
                      type: string
                    selector:
                      description: ConfigMaps in this namespace, one for each version.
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
                    oci:
                      description: An OCI artifact, as [http://]host[:port]/repository[:tag]. The tag defaults to the version.
                      type: string
                  x-kubernetes-validations:
                    - rule: "[has(self.url), has(self.selector), has(self.oci)].exists_one(x, x)"
                      message: set one of url, selector, oci
                configSecret:
                  description: The Secret that holds the variables. By default it has this object's name.
                  type: object
                  properties:
                    name:
                      type: string
                      description: The Secret's name.
                    namespace:
                      description: "Ignored: the Secret is always in this object's namespace."
                      type: string
                  required:
                    - name
                variables:
                  description: Values for the variables in the components. They show in the status.
                  type: object
                  additionalProperties:
                    type: string
                features:
                  description: Cluster API's features. Once this is present, one that is left out is off.
                  type: object
                  properties:
                    clusterTopology:
                      description: Sets CLUSTER_TOPOLOGY.
                      type: boolean
                    clusterResourceSet:
                      description: Sets EXP_CLUSTER_RESOURCE_SET.
                      type: boolean
                    machinePool:
                      description: Sets EXP_MACHINE_POOL.
                      type: boolean
                credentials:
                  description: A Rancher cloud credential to turn into variables.
                  type: object
                  properties:
                    rancherCloudCredential:
                      description: The name that the cloud credential has in Rancher.
                      type: string
                    rancherCloudCredentialNamespaceName:
                      description: Its Secret, as <namespace>:<name>.
                      type: string
                  minProperties: 1
                  maxProperties: 1
                  x-kubernetes-map-type: atomic
                  x-kubernetes-validations:
                    - rule: "!has(self.rancherCloudCredentialNamespaceName) || self.rancherCloudCredentialNamespaceName.matches('^.+:.+$')"
                      message: rancherCloudCredentialNamespaceName must be <namespace>:<name>
                additionalManifests:
                  description: A ConfigMap whose key "manifests" is installed with the components.
                  type: object
                  properties:
                    name:
                      type: string
                      description: The ConfigMap's name.
                    namespace:
                      description: Its namespace. By default this object's.
                      type: string
                  required:
                    - name
                deployment:
                  type: object
                  properties:
                    replicas:
                      description: Replaces the number of Pods.
                      type: integer
                      minimum: 0
                    nodeSelector:
                      description: Replaces the node selector.
                      type: object
                      additionalProperties:
                        type: string
                    tolerations:
                      description: Replaces the tolerations.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    affinity:
                      description: Replaces the affinity.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    serviceAccountName:
                      description: Replaces the ServiceAccount.
                      type: string
                    imagePullSecrets:
                      description: Replaces the pull Secrets.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            default: ""
                            description: The name of a Secret.
                            type: string
                    containers:
                      description: Changes to containers, by name.
                      type: array
                      items:
                        type: object
                        properties:
                          name:
                            type: string
                            description: The container to change.
                          imageUrl:
                            description: Replaces its image.
                            type: string
                          command:
                            description: Replaces its command.
                            type: array
                            items:
                              type: string
                          args:
                            description: Arguments to set, by their names with the dashes.
                            type: object
                            additionalProperties:
                              type: string
                          env:
                            description: Environment variables to add, or to replace by name.
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          resources:
                            description: Replaces its requests and limits.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                          - name
                  description: Changes to the Deployment.
                manager:
                  type: object
                  properties:
                    featureGates:
                      description: Merged into --feature-gates.
                      type: object
                      additionalProperties:
                        type: boolean
                    verbosity:
                      default: 1
                      description: Sets --v, unless it is 1.
                      type: integer
                      minimum: 0
                    maxConcurrentReconciles:
                      description: Sets --max-concurrent-reconciles.
                      type: integer
                      minimum: 1
                    controller:
                      description: Settings of its controllers.
                      type: object
                      properties:
                        groupKindConcurrency:
                          description: Sets --<kind>-concurrency.
                          type: object
                          additionalProperties:
                            type: integer
                        cacheSyncTimeout:
                          description: Accepted, and has no effect.
                          type: integer
                          format: int64
                        recoverPanic:
                          description: Accepted, and has no effect.
                          type: boolean
                    syncPeriod:
                      description: Sets --sync-period.
                      type: string
                    cacheNamespace:
                      description: Sets --namespace.
                      type: string
                    profilerAddress:
                      description: Sets --profiler-address.
                      type: string
                    gracefulShutDown:
                      description: Accepted, and has no effect.
                      type: string
                    metrics:
                      description: Where it serves metrics.
                      type: object
                      properties:
                        bindAddress:
                          description: Sets --metrics-bind-addr.
                          type: string
                        diagnosticsAddress:
                          description: Sets --diagnostics-address.
                          type: string
                        insecureDiagnostics:
                          description: Sets --insecure-diagnostics, if true.
                          type: boolean
                    health:
                      description: Where it answers probes.
                      type: object
                      properties:
                        healthProbeBindAddress:
                          description: Sets --health-addr.
                          type: string
                        livenessEndpointName:
                          description: The path of the liveness probe, without its slash.
                          type: string
                        readinessEndpointName:
                          description: The path of the readiness probe, without its slash.
                          type: string
                    webhook:
                      description: Where it serves webhooks.
                      type: object
                      properties:
                        host:
                          description: Sets --webhook-host.
                          type: string
                        port:
                          description: Sets --webhook-port.
                          type: integer
                        certDir:
                          description: Sets --webhook-cert-dir.
                          type: string
                    leaderElection:
                      description: How its replicas choose a leader.
                      type: object
                      properties:
                        leaderElect:
                          type: boolean
                          description: Sets --leader-elect. The other fields count only when it is true.
                        leaseDuration:
                          type: string
                          description: Sets --leader-elect-lease-duration.
                        renewDeadline:
                          type: string
                          description: Sets --leader-elect-renew-deadline.
                        retryPeriod:
                          type: string
                          description: Sets --leader-elect-retry-period.
                        resourceLock:
                          type: string
                          description: Accepted, and has no effect.
                        resourceName:
                          type: string
                          description: With resourceNamespace, sets --leader-election-id.
                        resourceNamespace:
                          type: string
                          description: With resourceName, sets --leader-election-id.
                      required:
                        - leaderElect
                        - leaseDuration
                        - renewDeadline
                        - retryPeriod
                        - resourceLock
                        - resourceName
                        - resourceNamespace
                    additionalArgs:
                      description: Arguments to append. One that is already there is an error.
                      type: object
                      additionalProperties:
                        type: string
                  description: Arguments for the container called manager, or else the first one.
                additionalDeployments:
                  description: Changes to the provider's other Deployments, by name.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      deployment:
                        type: object
                        properties:
                          replicas:
                            description: Replaces the number of Pods.
                            type: integer
                            minimum: 0
                          nodeSelector:
                            description: Replaces the node selector.
                            type: object
                            additionalProperties:
                              type: string
                          tolerations:
                            description: Replaces the tolerations.
                            type: array
                            items:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          affinity:
                            description: Replaces the affinity.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          serviceAccountName:
                            description: Replaces the ServiceAccount.
                            type: string
                          imagePullSecrets:
                            description: Replaces the pull Secrets.
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  default: ""
                                  description: The name of a Secret.
                                  type: string
                          containers:
                            description: Changes to containers, by name.
                            type: array
                            items:
                              type: object
                              properties:
                                name:
                                  type: string
                                  description: The container to change.
                                imageUrl:
                                  description: Replaces its image.
                                  type: string
                                command:
                                  description: Replaces its command.
                                  type: array
                                  items:
                                    type: string
                                args:
                                  description: Arguments to set, by their names with the dashes.
                                  type: object
                                  additionalProperties:
                                    type: string
                                env:
                                  description: Environment variables to add, or to replace by name.
                                  type: array
                                  items:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                resources:
                                  description: Replaces its requests and limits.
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                              required:
                                - name
                        description: Changes to the Deployment.
                      manager:
                        type: object
                        properties:
                          featureGates:
                            description: Merged into --feature-gates.
                            type: object
                            additionalProperties:
                              type: boolean
                          verbosity:
                            default: 1
                            description: Sets --v, unless it is 1.
                            type: integer
                            minimum: 0
                          maxConcurrentReconciles:
                            description: Sets --max-concurrent-reconciles.
                            type: integer
                            minimum: 1
                          controller:
                            description: Settings of its controllers.
                            type: object
                            properties:
                              groupKindConcurrency:
                                description: Sets --<kind>-concurrency.
                                type: object
                                additionalProperties:
                                  type: integer
                              cacheSyncTimeout:
                                description: Accepted, and has no effect.
                                type: integer
                                format: int64
                              recoverPanic:
                                description: Accepted, and has no effect.
                                type: boolean
                          syncPeriod:
                            description: Sets --sync-period.
                            type: string
                          cacheNamespace:
                            description: Sets --namespace.
                            type: string
                          profilerAddress:
                            description: Sets --profiler-address.
                            type: string
                          gracefulShutDown:
                            description: Accepted, and has no effect.
                            type: string
                          metrics:
                            description: Where it serves metrics.
                            type: object
                            properties:
                              bindAddress:
                                description: Sets --metrics-bind-addr.
                                type: string
                              diagnosticsAddress:
                                description: Sets --diagnostics-address.
                                type: string
                              insecureDiagnostics:
                                description: Sets --insecure-diagnostics, if true.
                                type: boolean
                          health:
                            description: Where it answers probes.
                            type: object
                            properties:
                              healthProbeBindAddress:
                                description: Sets --health-addr.
                                type: string
                              livenessEndpointName:
                                description: The path of the liveness probe, without its slash.
                                type: string
                              readinessEndpointName:
                                description: The path of the readiness probe, without its slash.
                                type: string
                          webhook:
                            description: Where it serves webhooks.
                            type: object
                            properties:
                              host:
                                description: Sets --webhook-host.
                                type: string
                              port:
                                description: Sets --webhook-port.
                                type: integer
                              certDir:
                                description: Sets --webhook-cert-dir.
                                type: string
                          leaderElection:
                            description: How its replicas choose a leader.
                            type: object
                            properties:
                              leaderElect:
                                type: boolean
                                description: Sets --leader-elect. The other fields count only when it is true.
                              leaseDuration:
                                type: string
                                description: Sets --leader-elect-lease-duration.
                              renewDeadline:
                                type: string
                                description: Sets --leader-elect-renew-deadline.
                              retryPeriod:
                                type: string
                                description: Sets --leader-elect-retry-period.
                              resourceLock:
                                type: string
                                description: Accepted, and has no effect.
                              resourceName:
                                type: string
                                description: With resourceNamespace, sets --leader-election-id.
                              resourceNamespace:
                                type: string
                                description: With resourceName, sets --leader-election-id.
                            required:
                              - leaderElect
                              - leaseDuration
                              - renewDeadline
                              - retryPeriod
                              - resourceLock
                              - resourceName
                              - resourceNamespace
                          additionalArgs:
                            description: Arguments to append. One that is already there is an error.
                            type: object
                            additionalProperties:
                              type: string
                        description: Arguments for the container called manager, or else the first one.
                patches:
                  description: Patches for the rendered objects.
                  type: array
                  items:
                    type: object
                    properties:
                      patch:
                        description: "YAML or JSON: a list is a JSON Patch, and a map is a merge patch."
                        type: string
                      target:
                        description: The objects to patch. Without it, all of them.
                        type: object
                        properties:
                          group:
                            description: The API group.
                            type: string
                          version:
                            description: The API version.
                            type: string
                          kind:
                            description: The kind.
                            type: string
                          name:
                            description: The exact name.
                            type: string
                          namespace:
                            description: The exact namespace.
                            type: string
                          labelSelector:
                            description: A label selector, as kubectl takes it.
                            type: string
                manifestPatches:
                  description: Merge patches, matched by their kind and name.
                  type: array
                  items:
                    type: string
              required:
                - type
              x-kubernetes-validations:
                - rule: "!has(self.version) || self.version.matches('^v[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+)?$')"
                  message: version must look like v1.2.3
                - rule: "!(has(self.manifestPatches) && has(self.patches))"
                  message: set patches or manifestPatches, not both
              description: Which provider to run, and how.
            status:
              type: object
              properties:
                name:
                  description: The provider's name.
                  type: string
                phase:
                  default: Pending
                  description: Pending, Provisioning, Ready or Failed.
                  type: string
                installedVersion:
                  description: The version that was last applied in full.
                  type: string
                contract:
                  description: The Cluster API contract of that version.
                  type: string
                variables:
                  default:
                    CLUSTER_TOPOLOGY: "true"
                    EXP_CLUSTER_RESOURCE_SET: "true"
                    EXP_MACHINE_POOL: "true"
                  description: The variables that come from the spec.
                  type: object
                  additionalProperties:
                    type: string
                observedGeneration:
                  description: The generation that was last applied in full.
                  type: integer
                  format: int64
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
              default: {}
              description: What is installed.
          x-kubernetes-validations:
            - rule: has(self.spec.type)
              message: spec.type is required
