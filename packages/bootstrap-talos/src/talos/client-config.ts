import { X509Certificate } from 'node:crypto';
import { ownValue } from '@pentad/shared-runtime/data';
import { issueCertificate, type CertifiedKey } from '@pentad/shared-runtime/pki';
import * as z from 'zod';
import { TalosError } from './error.ts';
import { encodePair, formatPair, fromBase64, parseKey, toBase64, type CertificateAndKey } from './pem.ts';
import { readTextYaml } from './yaml/read.ts';
import { writeYaml } from './yaml/write.ts';

/** PEM text. */
export interface ClientCredentials extends CertificateAndKey {
  ca: string;
}

export interface ClientConfig {
  clusterName: string;
  endpoints: string[];
  credentials: ClientCredentials;
}

const CLIENT_LIFETIME_MS = 365 * 86_400_000;

export async function issueClientCredentials(osAuthority: CertificateAndKey, now: Date): Promise<ClientCredentials> {
  const authority = loadPair(osAuthority);
  if (!authority) throw new TalosError('the Talos CA is not a certificate with its matching private key');
  const issued = await issueCertificate(authority, {
    subject: { organizations: ['os:admin'] },
    algorithm: 'ed25519',
    notBefore: now,
    notAfter: new Date(now.getTime() + CLIENT_LIFETIME_MS),
    usages: ['client'],
  });
  return { ca: osAuthority.crt, ...formatPair(issued) };
}

function loadPair({ crt, key }: CertificateAndKey): CertifiedKey | undefined {
  try {
    const [certificate, privateKey] = [new X509Certificate(crt), parseKey(key)];
    return certificate.checkPrivateKey(privateKey)
      ? { certificate: certificate.toString(), key: privateKey }
      : undefined;
  } catch {
    return undefined;
  }
}

export function formatClientConfig({ clusterName, endpoints, credentials }: ClientConfig): string {
  const context = { endpoints, ca: toBase64(credentials.ca), ...encodePair(credentials) };
  return writeYaml([{ context: clusterName, contexts: { [clusterName]: context } }]);
}

const pem = z.string().transform(fromBase64);
const storedConfig = z.object({ context: z.string().default(''), contexts: z.record(z.string(), z.unknown()) });
const storedContext = z.object({ endpoints: z.array(z.string()).default([]), ca: pem, crt: pem, key: pem });

/** Reads the current context, or answers `undefined` if talosctl could not log in with it. */
export function parseClientConfig(text: string): (ClientConfig & { notAfter: Date }) | undefined {
  try {
    const { context, contexts } = storedConfig.parse(readTextYaml(text)[0]);
    const { endpoints, ...credentials } = storedContext.parse(ownValue(contexts, context));
    const notAfter = new X509Certificate(credentials.crt).validToDate;
    return loadPair(credentials) && { clusterName: context, endpoints, credentials, notAfter };
  } catch {
    return undefined;
  }
}

/** Whether the credentials both trust this authority and are signed by it. */
export function isIssuedBy(credentials: ClientCredentials, osAuthority: CertificateAndKey): boolean {
  try {
    const authority = new X509Certificate(osAuthority.crt);
    return (
      new X509Certificate(credentials.ca).raw.equals(authority.raw) &&
      new X509Certificate(credentials.crt).verify(authority.publicKey)
    );
  } catch {
    return false;
  }
}
