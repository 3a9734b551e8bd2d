import { servingCertificate, standInCrd } from '@pentad/sandbox';
import {
  beside,
  CustomResourceDefinition,
  encodeSecretData,
  keyOf,
  Secret,
  type Client,
  type KubeObject,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { Certificate, Issuer, WEBHOOK_CONFIGURATIONS } from './kinds.ts';

/** With these two in place, clusterctl takes cert-manager for installed and does not download it. */
export const CERT_MANAGER_CRDS = [standInCrd(Issuer), standInCrd(Certificate)];

/** A TLS Secret with a new authority, which is in its `ca.crt`. */
export async function createTlsSecret(client: Client, ref: ObjectRef, hosts: string[]): Promise<Secret> {
  const { ca, cert, key } = await servingCertificate(hosts);
  const data = encodeSecretData({ 'ca.crt': ca, 'tls.crt': cert, 'tls.key': key });
  return client.create(Secret, { metadata: ref, type: 'kubernetes.io/tls', data });
}

/** Does once what cert-manager keeps doing: issues a namespace's Certificates, and injects their authorities. */
export async function issueCertificates(client: Client, namespace: string): Promise<void> {
  for (const certificate of await client.list(Certificate, { namespace })) {
    const { secretName, dnsNames, issuerRef } = certificate.spec;
    await client.get(Issuer, beside(certificate, issuerRef.name));
    const ref = beside(certificate, secretName);
    const secret = (await client.find(Secret, ref)) ?? (await createTlsSecret(client, ref, dnsNames));
    await inject(client, certificate, secret.data?.['ca.crt']);
  }
}

async function inject(client: Client, certificate: Certificate, caBundle: string | undefined): Promise<void> {
  const asks = ({ metadata }: KubeObject): boolean =>
    metadata.annotations?.['cert-manager.io/inject-ca-from'] === keyOf(certificate.metadata);
  for (const kind of WEBHOOK_CONFIGURATIONS) {
    for (const configuration of (await client.list(kind)).filter(asks)) {
      for (const { clientConfig } of configuration.webhooks ?? []) clientConfig.caBundle = caBundle;
      await client.update(kind, configuration);
    }
  }
  for (const { metadata } of (await client.list(CustomResourceDefinition)).filter(asks)) {
    const conversion = { webhook: { clientConfig: { caBundle } } };
    await client.patch(CustomResourceDefinition, metadata, { spec: { conversion } });
  }
}
