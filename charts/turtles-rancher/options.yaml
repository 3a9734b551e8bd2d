rancherKubeconfigSecret:
  description: A Secret whose key `value` is the kubeconfig of Rancher's cluster, if that is another.
  type: string
  default: ''
insecureSkipVerify:
  description: Download import manifests without verifying Rancher's certificate.
  type: boolean
  default: false
  flag: insecure-skip-verify
concurrency:
  description: How many clusters' records are written at once.
  type: integer
  minimum: 1
  default: 1
  flag: concurrency

# The values of the Go chart, under the same names.
global:
  additionalProperties: true
  properties:
    cattle:
      additionalProperties: true
      properties:
        systemDefaultRegistry: { description: A registry to put before `image.repository`., type: string, default: '' }
namespace: { description: If set it must be the release's namespace., type: string, default: '' }
image:
  properties:
    imagePullPolicy: { description: Replaces `image.pullPolicy`., enum: [Always, IfNotPresent, Never] }
imagePullSecrets:
  { description: 'Pull Secrets, as names or as `name: ...`. They also reach a core that the chart sets up.' }
volumeMounts: { description: 'More mounts: a list, or a list under `manager`.', type: [array, object] }
managerArguments: { description: More flags., type: array, items: { type: string }, default: [] }
features:
  description: 'Feature gates, as `name: {enabled: true}`. `featureGates` wins.'
  type: object
  additionalProperties: { type: object, required: [enabled], properties: { enabled: { type: boolean } } }
  default: {}
shellImage: { description: Has no effect. This chart has no hooks., type: object }
cluster-api-operator:
  properties:
    cleanup: { description: Has no effect. Uninstalling never removes core., type: boolean }
    cluster-api:
      properties:
        enabled:
          {
            description: 'Have the controller create the core CAPIProvider, and keep it to the values below.',
            type: boolean,
            default: false,
          }
        configSecret:
          properties:
            name: { description: Core's config Secret., type: string, default: '' }
            defaultName: { description: Its name if `name` is empty., type: string, default: capi-env-variables }
        core:
          properties:
            namespace:
              { description: Where core is installed., type: string, minLength: 1, default: cattle-capi-system }
            version: { description: Core's version. Empty means the source's default., type: string, default: '' }
            enableAutomaticUpdate: { description: Move core up to its pin., type: boolean, default: false }
            imageUrl: { description: Replaces core's image., type: string, default: '' }
            fetchConfig:
              properties:
                url: { description: Where core's components are. By default on GitHub., type: string, default: '' }
                selector: { description: Selects ConfigMaps with core's components instead., type: object, default: {} }
