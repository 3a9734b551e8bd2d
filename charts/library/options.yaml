# The values of every chart, as JSON Schema. Each chart's values.yaml, schema and README are generated from this file
# and the chart's own options.yaml. An entry with `flag` is passed to the controller as that flag, unless it is empty.
replicaCount:
  description: Replicas. One reconciles; the others stand by and serve webhooks.
  type: integer
  minimum: 0
  default: 1
image:
  properties:
    repository: { description: The image without its tag., type: string, minLength: 1 }
    tag: { description: "Empty means the chart's appVersion.", type: string, default: '' }
    digest: { description: Pins the image., type: string, pattern: '^(sha256:[0-9a-f]{64})?$', default: '' }
    pullPolicy: { description: When to pull., enum: [Always, IfNotPresent, Never], default: IfNotPresent }
imagePullSecrets: { description: 'Pull Secrets, each as `name: ...`.', type: array, default: [] }
nameOverride: { description: Replaces the label `app.kubernetes.io/name`., type: string, default: '' }
fullnameOverride:
  description: Names the Deployment and starts the other names. A second release needs it.
  type: string
  default: ''

watchNamespace: { description: Reconcile only this namespace., type: string, default: '', flag: namespace }
watchFilter:
  description: Reconcile only objects with this `cluster.x-k8s.io/watch-filter` label.
  type: string
  default: ''
  flag: watch-filter
leaderElectionID:
  description: Name of the Lease. Give each shard its own.
  type: string
  default: ''
  flag: leader-election-id
logLevel:
  description: Least severe records to log.
  enum: ['', trace, debug, info, warn, error]
  default: ''
  flag: log-level
featureGates:
  description: 'Feature gates, as `Name: true`.'
  type: object
  additionalProperties: { type: boolean }
  default: {}
extraArgs: { description: More flags. They come last and win., type: array, items: { type: string }, default: [] }
extraEnv:
  description: 'More environment, such as `HTTPS_PROXY`: a map of values or a list of EnvVars.'
  type: [object, array]
volumes: { description: More volumes., type: array, default: [] }
volumeMounts: { description: More mounts., type: array, default: [] }

resources:
  description: Requests and limits. The heap may grow to 75% of the memory limit.
  type: object
  default: { requests: { cpu: 50m, memory: 128Mi }, limits: { memory: 512Mi } }
nodeSelector: { description: Labels of the nodes to run on., type: object, default: { kubernetes.io/os: linux } }
tolerations:
  description: Taints to tolerate.
  type: array
  default: [{ key: node-role.kubernetes.io/control-plane, effect: NoSchedule }]
affinity: { description: Affinity of the Pods., type: object, default: {} }
topologySpreadConstraints: { description: How to spread the Pods., type: array, default: [] }
priorityClassName: { description: Priority class of the Pods., type: string, default: '' }
terminationGracePeriodSeconds:
  description: Keep it above `--graceful-shutdown-timeout`.
  type: integer
  minimum: 0
podDisruptionBudget:
  properties:
    enabled: { description: Create a PodDisruptionBudget., type: boolean, default: false }
    maxUnavailable: { description: Pods that a drain may take at once., type: [integer, string], default: 1 }

deploymentLabels: { description: More labels on the Deployment., type: object, default: {} }
podLabels: { description: More labels on the Pods., type: object, default: {} }
podAnnotations: { description: Annotations on the Pods., type: object, default: {} }
podSecurityContext:
  description: Security context of the Pods.
  type: object
  default: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
securityContext:
  description: Security context of the container.
  type: object
  default:
    allowPrivilegeEscalation: false
    capabilities: { drop: [ALL] }
    readOnlyRootFilesystem: true
    runAsUser: 65532
    runAsGroup: 65532

serviceAccount:
  properties:
    create: { description: Create the ServiceAccount., type: boolean, default: true }
    name: { description: Another name for it., type: string, default: '' }
    labels: { description: More labels on it., type: object, default: {} }
    annotations: { description: More annotations on it., type: object, default: {} }
rbac:
  properties:
    create: { description: Create the roles and their bindings., type: boolean, default: true }
crds:
  properties:
    install:
      description: Install and upgrade the CRDs. They survive `helm uninstall`.
      type: boolean
      default: true

webhooks:
  properties:
    enabled:
      { description: Serve and register the webhooks. Turn it off for a second shard., type: boolean, default: true }
    secretName:
      description: A TLS Secret of your own for the webhook Service. Empty asks cert-manager for one.
      type: string
      default: ''
    caBundle:
      description: PEM of the authority that signed that Secret. Empty reads its `ca.crt` at install.
      type: string
      default: ''
    issuerRef:
      { description: A cert-manager issuer of your own. Empty makes a self-signed one., type: object, default: {} }

metrics:
  properties:
    enabled: { description: Create a Service for `/metrics`., type: boolean, default: false }
    serviceMonitor:
      properties:
        enabled: { description: Create a ServiceMonitor and that Service., type: boolean, default: false }
        namespace: { description: "Its namespace. Empty means the release's.", type: string, default: '' }
        labels: { description: More labels on it., type: object, default: {} }
        annotations: { description: Annotations on it., type: object, default: {} }
        matchLabels: { description: Replaces its selector., type: object, default: {} }
        targetLabels: { description: Labels of the Service to copy to the metrics., type: array, default: [] }
        endpoint: { description: 'Fields of its endpoint, such as `interval`.', type: object, default: {} }
    prometheusRule:
      properties:
        enabled:
          { description: Create a PrometheusRule with the alerts for this release., type: boolean, default: false }
        labels: { description: More labels on it., type: object, default: {} }
    dashboard:
      properties:
        enabled:
          {
            description: Create a ConfigMap with the Grafana dashboard. One release is enough.,
            type: boolean,
            default: false,
          }
        labels:
          {
            description: "Its labels, by which Grafana's sidecar finds it.",
            type: object,
            default: { grafana_dashboard: '1' },
          }
