import { crdOf, type CrdManifest } from '../api/crd.ts';
import { needsConversion, withConversionWebhook } from '../api/resource.ts';
import type { JsonObject } from '../base/json.ts';
import type { Provider } from '../provider/provider.ts';
import type { AdmissionWebhook } from '../webhook/admission.ts';

/** How the API server reaches a provider's webhooks, and learns to trust them. */
export interface WebhookEndpoint {
  clientConfig(path: string): JsonObject;
  annotations?: Record<string, string>;
}

export function crdsOf({ resources }: Provider, endpoint: WebhookEndpoint): CrdManifest[] {
  return resources.map(withConversionWebhook).map((resource) => {
    const crd = crdOf(resource);
    if (!needsConversion(resource)) return crd;
    const webhook = { clientConfig: endpoint.clientConfig('/convert'), conversionReviewVersions: ['v1'] };
    crd.spec.conversion = { strategy: 'Webhook', webhook };
    crd.metadata.annotations = { ...crd.metadata.annotations, ...endpoint.annotations };
    return crd;
  });
}

/** The test that the webhook server makes of each review. Made by the API server, it spares the call. */
const CHANGES_MORE_THAN_METADATA = {
  name: 'changes-more-than-metadata',
  expression: [
    "request.operation != 'UPDATE'",
    'size(object) != size(oldObject)',
    "object.exists(key, key != 'metadata' && !(key in oldObject && object[key] == oldObject[key]))",
  ].join(' || '),
};

/** Which requests the API server sends to a webhook. */
export function matchOf(webhook: AdmissionWebhook): JsonObject {
  const { kind, operations } = webhook;
  const skipsMetadata =
    operations.includes('UPDATE') && (webhook.type === 'validating' || webhook.skipsMetadataUpdates);
  return {
    rules: [{ apiGroups: [kind.group], apiVersions: [kind.version], resources: [kind.plural], operations }],
    ...(skipsMetadata && { matchConditions: [CHANGES_MORE_THAN_METADATA] }),
  };
}

export function admissionOf({ install, webhooks }: Provider, endpoint: WebhookEndpoint): JsonObject[] {
  const kinds = { mutating: 'MutatingWebhookConfiguration', validating: 'ValidatingWebhookConfiguration' };
  return Object.entries(kinds)
    .map(([type, configurationKind]) => ({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: configurationKind,
      metadata: { name: `${install.prefix}-${type}-webhook-configuration`, annotations: endpoint.annotations },
      webhooks: webhooks
        .filter((webhook) => webhook.type === type)
        .map((webhook) => ({
          name: webhook.name,
          clientConfig: endpoint.clientConfig(webhook.path),
          ...matchOf(webhook),
          admissionReviewVersions: ['v1'],
          failurePolicy: 'Fail',
          matchPolicy: 'Equivalent',
          sideEffects: 'None',
          timeoutSeconds: 30,
        })),
    }))
    .filter((configuration) => configuration.webhooks.length > 0);
}
