export * from './base/json.ts';
export { closestName } from './base/suggest.ts';
export { createAuthority, issueCertificate, type CertificateRequest, type CertifiedKey } from './pki/certificates.ts';
export { generatePrivateKey, privateKeyPem, type KeyAlgorithm } from './pki/keys.ts';
