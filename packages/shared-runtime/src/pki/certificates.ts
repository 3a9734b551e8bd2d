import { randomBytes, type KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import type * as X509 from '@peculiar/x509';
import { generatePrivateKey, signingAlgorithm, toPublicKey, toSigningKey, type KeyAlgorithm } from './keys.ts';

export interface CertifiedKey {
  /** PEM text. */
  certificate: string;
  key: KeyObject;
}

export interface CertificateRequest {
  subject: { commonName?: string; organizations?: string[] };
  algorithm: KeyAlgorithm;
  notBefore: Date;
  notAfter: Date;
  usages?: ('server' | 'client')[];
  /** DNS names and IP addresses. */
  hosts?: string[];
}

const USAGE_OIDS = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2' };

/** Makes a self-signed certificate authority. */
export function createAuthority(request: CertificateRequest): Promise<CertifiedKey> {
  return certify(request);
}

/** Makes a new key and a certificate for it, signed by `authority`. */
export function issueCertificate(authority: CertifiedKey, request: CertificateRequest): Promise<CertifiedKey> {
  return certify(request, authority);
}

// Loaded on first use: most runs sign nothing, and the library costs several MiB.
async function loadLibrary(): Promise<typeof X509> {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

async function certify(request: CertificateRequest, authority?: CertifiedKey): Promise<CertifiedKey> {
  const [x509, key] = await Promise.all([loadLibrary(), generatePrivateKey(request.algorithm)]);
  const publicKey = await toPublicKey(key);
  const issuer = authority && new x509.X509Certificate(authority.certificate);
  const { commonName, organizations = [] } = request.subject;
  const subject = new x509.Name([
    ...organizations.map((name) => ({ O: [name] })),
    ...(commonName === undefined ? [] : [{ CN: [commonName] }]),
  ]);
  const { digitalSignature, keyCertSign } = x509.KeyUsageFlags;
  const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const hosts = request.hosts?.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
  const extensions = [
    // eslint-disable-next-line @typescript-eslint/no-unsafe-enum-assignment -- the enum is a set of bits
    new x509.KeyUsagesExtension(issuer ? digitalSignature : digitalSignature | keyCertSign, true),
    request.usages && new x509.ExtendedKeyUsageExtension(request.usages.map((usage) => USAGE_OIDS[usage])),
    issuer ? undefined : new x509.BasicConstraintsExtension(true, undefined, true),
    issuer ? undefined : await x509.SubjectKeyIdentifierExtension.create(publicKey),
    issuerKeyId === undefined ? undefined : new x509.AuthorityKeyIdentifierExtension(issuerKeyId),
    hosts && new x509.SubjectAlternativeNameExtension(hosts),
  ];
  const signer = authority?.key ?? key;
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: randomBytes(16).toString('hex'),
    subject,
    issuer: issuer?.subjectName ?? subject,
    notBefore: request.notBefore,
    notAfter: request.notAfter,
    publicKey,
    signingKey: await toSigningKey(signer),
    signingAlgorithm: signingAlgorithm(signer),
    extensions: extensions.filter((extension) => extension !== undefined),
  });
  return { certificate: `${certificate.toString('pem')}\n`, key };
}
