import {
  beside,
  CustomResourceDefinition,
  defineKind,
  edit,
  encodeSecretData,
  hasLabel,
  ownerReference,
  Secret,
  watch,
  type Client,
  type Kind,
  type KubeObject,
  type Manager,
} from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { createAuthority, issueCertificate, privateKeyPem } from '@pentad/shared-runtime/pki';
import type { Context } from './steps.ts';

const NEED_A_CERT = 'need-a-cert.cattle.io/secret-name';
const YEAR_MS = 365 * 86_400_000;

const Service = defineKind({ apiVersion: 'v1', kind: 'Service', plural: 'services' });
const CALLERS: Kind[] = [
  CustomResourceDefinition,
  ...['Mutating', 'Validating'].map((type) =>
    defineKind({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${type}WebhookConfiguration`,
      plural: `${type.toLowerCase()}webhookconfigurations`,
      namespaced: false,
    }),
  ),
];

interface ClientConfig {
  service?: { namespace: string; name: string };
  caBundle?: string;
}

function clientConfigsOf(caller: KubeObject): ClientConfig[] {
  const webhooks = (valueAt(caller, ['webhooks']) ?? [valueAt(caller, ['spec', 'conversion', 'webhook'])]) as unknown[];
  return webhooks.flatMap((webhook) => (valueAt(webhook, ['clientConfig']) as ClientConfig | undefined) ?? []);
}

/** Gives each Service that asks for one a TLS Secret, and tells whoever calls the Service to trust it. */
export function controlCertificates(manager: Manager, { options }: Context): void {
  const services = manager.metadataInformer(Service, { namespace: options.namespace });
  // Only providers' objects: a cluster's other CRDs are large, and call no such Service.
  const callers = CALLERS.map((kind) => manager.informer(kind, { labels: hasLabel('cluster.x-k8s.io/provider') }));
  const servicesOf = (caller: KubeObject): { namespace: string; name: string }[] =>
    clientConfigsOf(caller).flatMap(({ service }) => service ?? []);
  manager.control({
    for: services,
    watches: callers.map((informer) => watch(informer, servicesOf)),
    async reconcile({ object: service, client }) {
      const { namespace, name, annotations } = service.metadata;
      const secretName = annotations?.[NEED_A_CERT];
      if (!secretName) return;
      const secret =
        (await client.find(Secret, beside(service, secretName))) ?? (await issue(client, service, secretName));
      for (const informer of callers) {
        for (const object of informer.list()) {
          await edit(client, { kind: informer.kind, object }, (copy) => {
            for (const config of clientConfigsOf(copy)) {
              if (config.service?.name === name && config.service.namespace === namespace)
                config.caBundle = secret.data?.['ca.crt'];
            }
          });
        }
      }
    },
  });
}

async function issue(client: Client, service: KubeObject, secretName: string): Promise<Secret> {
  const host = `${service.metadata.name}.${service.metadata.namespace ?? ''}.svc`;
  const request = {
    subject: { commonName: 'rancher stand-in' },
    algorithm: 'p256',
    notBefore: new Date(Date.now() - 60_000),
    notAfter: new Date(Date.now() + YEAR_MS),
  } as const;
  const authority = await createAuthority(request);
  const leaf = { ...request, subject: { commonName: service.metadata.name }, hosts: [host] };
  const { certificate, key } = await issueCertificate(authority, { ...leaf, usages: ['server'] });
  return client.create(Secret, {
    metadata: { ...beside(service, secretName), ownerReferences: [ownerReference(service)] },
    type: 'kubernetes.io/tls',
    data: encodeSecretData({ 'ca.crt': authority.certificate, 'tls.crt': certificate, 'tls.key': privateKeyPem(key) }),
  });
}
