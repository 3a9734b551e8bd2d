import {
  crdOf,
  needsConversion,
  withConversionWebhook,
  policySpec,
  resourceName,
  type AdmissionWebhook,
  type Provider,
} from '@pentad/shared-runtime';
import { valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { defaultOf, healthPortOf, matchOf, RUNTIME_ENV } from '@pentad/shared-runtime/manifests';
import { providerLabel } from '../clusterctl/identity.ts';

/** What the library chart needs to know of a provider: `files/provider.yaml`. */
export function chartData(provider: Provider): JsonObject {
  const { namespace, components, images = [], env = [], ...install } = provider.install;
  const metrics = defaultOf(provider, 'diagnostics-address');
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
    healthPort: healthPortOf(provider),
    metrics: metrics && { port: metrics.port, secure: !defaultOf(provider, 'insecure-diagnostics') },
    webhook: provider.servesWebhooks ? webhookData(provider) : undefined,
    convertedResources: provider.resources.filter(needsConversion).map(resourceName),
    webhookVersions: webhookVersions(provider),
    policies: provider.policies?.map((policy) => ({ name: policy.name, spec: policySpec(policy) })),
    clusterRules: provider.clusterRules,
    namespaceRules: provider.namespaceRules,
  };
}

/** By CRD, the version and the labels that it gains with the conversion webhook. */
function webhookVersions({ resources }: Provider): JsonObject | undefined {
  const entries = resources.flatMap((resource) => {
    const { version: name, labels } = resource.definition.withWebhook ?? {};
    const version = name && crdOf(withConversionWebhook(resource)).spec.versions.find((each) => each.name === name);
    const status = valueAt(version, ['schema', 'openAPIV3Schema', 'properties', 'status']);
    return name ? [[resourceName(resource), { name, labels, status }] as const] : [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function webhookData(provider: Provider): JsonObject {
  const ofType = (type: AdmissionWebhook['type']): JsonObject[] =>
    provider.webhooks
      .filter((webhook) => webhook.type === type)
      .map((webhook) => ({ name: webhook.name, path: webhook.path, ...matchOf(webhook) }));
  return {
    port: defaultOf(provider, 'webhook-port'),
    certDir: defaultOf(provider, 'webhook-cert-dir'),
    mutating: ofType('mutating'),
    validating: ofType('validating'),
  };
}
