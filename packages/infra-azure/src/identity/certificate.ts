import { createPrivateKey, X509Certificate } from 'node:crypto';

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** What the SDK takes, from PEM or PKCS #12: the key's own certificate, the rest of the chain, and the key in the clear. */
export async function plainPem(bundle: Buffer, password = ''): Promise<string> {
  try {
    const pem = bundle.includes('-----BEGIN') ? bundle.toString() : await pemFromPkcs12(bundle, password);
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
async function pemFromPkcs12(bundle: Buffer, password: string): Promise<string> {
  const { asn1, pkcs12, pki } = (await import('node-forge')).default;
  const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bundle.toString('binary')), password);
  return safeContents
    .flatMap(({ safeBags }) => safeBags)
    .map(({ key, cert }) => (key ? pki.privateKeyToPem(key) : cert ? pki.certificateToPem(cert) : ''))
    .join('');
}
