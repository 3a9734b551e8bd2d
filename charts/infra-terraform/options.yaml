# The values of tofu-controller's chart, under the same names.
containerName:
  description: The name of the controller's container. tofu-controller's tfctl looks for this one.
  type: string
  default: tofu-controller
allowCrossNamespaceRefs:
  description: Let `sourceRef`, `dependsOn` and `cliConfigSecretRef` name another namespace.
  type: boolean
  default: false
  flag: allow-cross-namespace-refs
watchAllNamespaces:
  description: With false, reconcile only the release's namespace.
  type: boolean
  default: true
  flag: watch-all-namespaces
logEncoding: { description: Form of log records., enum: [json, console], default: json, flag: log-encoding }
concurrency: { description: Objects that run at once., type: integer, minimum: 1, default: 24, flag: concurrent }
planConcurrency:
  description: Plan-only objects that run at once, beside those.
  type: integer
  minimum: 1
  default: 8
  flag: concurrent-plans
certRotationCheckFrequency:
  description: The runners' authority is replaced when four of these remain.
  type: string
  default: 30m0s
  flag: cert-rotation-check-frequency
caCertValidityDuration:
  description: Lifetime of that authority.
  type: string
  default: 168h0m
  flag: ca-cert-validity-duration
eventsAddress:
  description: Flux's notification-controller. Empty sends nothing.
  type: string
  default: http://notification-controller.flux-system.svc.cluster.local./
  flag: events-addr
kubeAPIQPS: { description: Requests per second to the API server., type: number, default: 50, flag: kube-api-qps }
kubeAPIBurst: { description: Requests allowed at once above that., type: integer, default: 100, flag: kube-api-burst }
allowBreakTheGlass:
  description: Let users hold a runner for a shell session.
  type: boolean
  default: false
  flag: allow-break-the-glass
clusterDomain: { description: The cluster's DNS domain., type: string, default: cluster.local, flag: cluster-domain }
usePodSubdomainResolution:
  description: Reach runners through a headless Service, as a service mesh needs.
  type: boolean
  default: false
  flag: use-pod-subdomain-resolution
usePriorityQueue: { description: Changes nothing. The queue always has priorities., type: boolean, default: true }
quotaRetryEnabled:
  description: Wait for quota when a runner Pod is refused.
  type: boolean
  default: false
  flag: quota-retry-enabled
quotaRetryDelay: { description: Time between those attempts., type: string, default: 5s, flag: quota-retry-delay }
quotaRetryJitterFactor:
  description: Share of that time that is added at random.
  type: [string, number]
  default: '0.4'
  flag: quota-retry-jitter-factor

runner:
  properties:
    image:
      properties:
        repository:
          {
            description: The image without its tag. Empty means `<image.repository>-runner`.,
            default: '',
            minLength: 0,
          }
        tag: { description: "Empty means `image.tag` if the repository is empty too, and else the chart's appVersion." }
    installerImage:
      description: Where our runner is copied from when `runner.image` is your own. Empty means `<image.repository>-runner`.
      type: string
      default: ''
    resources:
      description: Requests and limits of the runners whose objects set none.
      type: object
      default: { requests: { cpu: 100m, memory: 128Mi } }
    grpc:
      properties:
        maxMessageSize:
          description: Largest message, in MiB.
          type: integer
          minimum: 1
          default: 4
          flag: runner-grpc-max-message-size
    creationTimeout:
      description: Time for a runner Pod to start.
      type: string
      default: 5m0s
      flag: runner-creation-timeout
    serviceAccount:
      properties:
        create: { description: Create the runners' ServiceAccounts., type: boolean, default: true }
        name: { description: Their name. Empty means `tf-runner`., type: string, default: '' }
        annotations: { description: Annotations on them., type: object, default: {} }
        allowedNamespaces:
          description: Namespaces that get one, beside the release's.
          type: array
          items: { type: string }
          default: [flux-system]
        namespacedRoleBindings:
          description: Confine each to its own namespace. With false it may read and write Secrets in all, as under tofu-controller's chart.
          type: boolean
          default: true

awsPackage:
  properties:
    install:
      description: Create the OCIRepository `aws-package`. Unset keeps it if the release has it.
      type: [boolean, 'null']
    repository: { description: Its repository., type: string, default: ghcr.io/flux-iac/aws-primitive-modules }
    tag: { description: Its tag., type: string, default: v4.38.0-v1alpha11 }
eksSecurityGroupPolicy:
  properties:
    create: { description: Create an EKS SecurityGroupPolicy for the Pods., type: boolean, default: false }
    ids: { description: Its security groups., type: array, items: { type: string }, default: [] }
branchPlanner:
  properties:
    enabled:
      {
        description: Run the branch planner. The controller's account then writes Terraform objects and GitRepositories.,
        type: boolean,
        default: false,
      }
    configMap: { description: 'Its settings, as `name` or `namespace/name`.', type: string, default: branch-planner }
    pollingInterval: { description: Time between two looks at a Git host., type: string, default: 30s }
    sourceInterval: { description: The interval of a pull request's source., type: string, default: 30s }
    image:
      properties:
        repository: { description: Empty means the controller's image., type: string, default: '' }
        tag: { description: Empty means that image's tag., type: string, default: '' }
        pullPolicy: { description: When to pull it., enum: [Always, IfNotPresent, Never], default: IfNotPresent }
    deploymentLabels: { description: Labels on its Deployment., type: object, default: {} }
    podSecurityContext: { description: Empty means the controller's., type: object, default: {} }
    securityContext: { description: Empty means the controller's., type: object, default: {} }
    resources: { description: Empty means the controller's., type: object, default: {} }
