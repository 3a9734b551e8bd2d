import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Job } from '@pentad/shared-runtime';
import forge from 'node-forge';

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const USUAL_PEM_BYTES = 32_768;

/** A bundle says itself how many rounds it takes to decrypt. */
export const openCertificate: Job<{ base64: string; password?: string }, string> = {
  name: 'opening the certificate',
  run: ({ base64, password }) => plainPem(Buffer.from(base64, 'base64'), password),
  isSmall({ base64 }) {
    const bundle = Buffer.from(base64, 'base64');
    return bundle.length <= USUAL_PEM_BYTES && bundle.includes('-----BEGIN') && !bundle.includes('ENCRYPTED');
  },
  timeoutMs: 10_000,
};

/** What the SDK takes, from PEM or PKCS #12: the key's own certificate, the rest of the chain, and the key in the clear. */
export function plainPem(bundle: Buffer, password = ''): string {
  try {
    const pem = bundle.includes('-----BEGIN') ? bundle.toString() : pemFromPkcs12(bundle, password);
    const key = createPrivateKey({ key: pem, passphrase: password });
    const certificates = (pem.match(PEM_CERTIFICATE) ?? []).map((text) => new X509Certificate(text));
    const own = certificates.find((certificate) => certificate.checkPrivateKey(key));
    if (!own) throw new Error('no certificate belongs to the key');
    const chain = [own, ...certificates.filter((certificate) => certificate !== own)];
    return chain.join('') + key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch (cause) {
    const wanted = 'a certificate and its RSA key, as PEM or PKCS #12, and their password if they have one';
    throw new Error(`it needs ${wanted}`, { cause });
  }
}

/** Node reads PKCS #12 only into a TLS context, which does not give the key back. */
function pemFromPkcs12(bundle: Buffer, password: string): string {
  const { asn1, pkcs12, pki } = forge;
  const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bundle.toString('binary')), password);
  return safeContents
    .flatMap(({ safeBags }) => safeBags)
    .map(({ key, cert }) => (key ? pki.privateKeyToPem(key) : cert ? pki.certificateToPem(cert) : ''))
    .join('');
}
