import { createAuthority, issueCertificate, privateKeyPem } from '@pentad/shared-runtime/pki';
import { LOOPBACK } from '../process/ports.ts';

/** PEM text, in the shape that Node's TLS options take. */
export interface ServingCertificate {
  ca: string;
  cert: string;
  key: string;
}

const DAY_MS = 86_400_000;

/** A new authority, and a certificate from it for servers on loopback. */
export async function servingCertificate(moreHosts: string[] = []): Promise<ServingCertificate> {
  const common = {
    algorithm: 'p256',
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 365 * DAY_MS),
  } as const;
  const authority = await createAuthority({ ...common, subject: { commonName: 'sandbox authority' } });
  const { certificate, key } = await issueCertificate(authority, {
    ...common,
    subject: { commonName: 'sandbox' },
    usages: ['server'],
    hosts: [LOOPBACK, '::1', 'localhost', ...moreHosts],
  });
  return { ca: authority.certificate, cert: certificate, key: privateKeyPem(key) };
}
