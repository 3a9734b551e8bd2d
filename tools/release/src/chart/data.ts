import {
  needsConversion,
  policySpec,
  resourceName,
  type AdmissionWebhook,
  type FlagsOf,
  type JsonObject,
  type Provider,
} from '@pentad/shared-runtime';
import { providerLabel } from '../clusterctl/identity.ts';

type StandardValues = FlagsOf<Provider<Pick<Provider['flagSet']['flags'], 'help'>>>;

const RUNTIME_ENV = [
  { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  { name: 'POD_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
  // Node reads the limit from the cgroup, so this follows a LimitRange or an autoscaler too.
  { name: 'NODE_OPTIONS', value: '--max-old-space-size-percentage=75' },
];

/** The value that a standard flag has in this provider when it is not given. */
export function defaultOf<Name extends keyof StandardValues>(provider: Provider, name: Name): StandardValues[Name] {
  const flag = provider.flagSet.flags[name];
  return flag.parse(flag.defaultText) as StandardValues[Name];
}

/** What the library chart needs to know of a provider: `files/provider.yaml`. */
export function chartData(provider: Provider): JsonObject {
  const { namespace, components, images = [], env = [], ...install } = provider.install;
  const health = defaultOf(provider, 'health-addr');
  const metrics = defaultOf(provider, 'diagnostics-address');
  if (!health) throw new Error(`${provider.name} turns --health-addr off by default, but its probes need it`);
  return {
    label: providerLabel(provider),
    args: [],
    podLabels: {},
    serviceAccountLabels: {},
    serviceAccountAnnotations: {},
    volumes: [],
    volumeMounts: [],
    ...install,
    env: [...RUNTIME_ENV, ...env],
    images: images.map((image) => ({ entry: image.entry, env: image.env })),
    healthPort: health.port,
    metrics: metrics && { port: metrics.port, secure: !defaultOf(provider, 'insecure-diagnostics') },
    webhook: provider.servesWebhooks ? webhookData(provider) : undefined,
    convertedResources: provider.resources.filter(needsConversion).map(resourceName),
    policies: provider.policies?.map((policy) => ({ name: policy.name, spec: policySpec(policy) })),
    clusterRules: provider.clusterRules,
    namespaceRules: provider.namespaceRules,
  };
}

function webhookData(provider: Provider): JsonObject {
  const ofType = (type: AdmissionWebhook['type']): JsonObject[] =>
    provider.webhooks
      .filter((webhook) => webhook.type === type)
      .map(({ name, path, operations, kind }) => ({
        name,
        path,
        rules: [{ apiGroups: [kind.group], apiVersions: [kind.version], resources: [kind.plural], operations }],
      }));
  return {
    port: defaultOf(provider, 'webhook-port'),
    certDir: defaultOf(provider, 'webhook-cert-dir'),
    mutating: ofType('mutating'),
    validating: ofType('validating'),
  };
}
