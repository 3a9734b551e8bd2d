import { createPrivateKey, type KeyObject } from 'node:crypto';
import { privateKeyPem, type CertifiedKey } from '@pentad/shared-runtime/pki';

/** PEM text, labelled as Talos labels it. */
export interface CertificateAndKey {
  crt: string;
  key: string;
}

// The content is ordinary PKCS#8, but OpenSSL refuses this label and Talos insists on it.
const ED25519_LABEL = 'ED25519 PRIVATE KEY';

export function formatKey(key: KeyObject): string {
  if (key.asymmetricKeyType === 'ed25519') return privateKeyPem(key).replaceAll('PRIVATE KEY', ED25519_LABEL);
  return key.export({ type: key.asymmetricKeyType === 'rsa' ? 'pkcs1' : 'sec1', format: 'pem' }).toString();
}

export function parseKey(pem: string): KeyObject {
  return createPrivateKey(pem.replaceAll(ED25519_LABEL, 'PRIVATE KEY'));
}

export function formatPair({ certificate, key }: CertifiedKey): CertificateAndKey {
  return { crt: certificate, key: formatKey(key) };
}

export function toBase64(text: string): string {
  return Buffer.from(text).toString('base64');
}

export function fromBase64(encoded: string): string {
  return Buffer.from(encoded, 'base64').toString();
}

export function encodePair({ crt, key }: CertificateAndKey): CertificateAndKey {
  return { crt: toBase64(crt), key: toBase64(key) };
}
