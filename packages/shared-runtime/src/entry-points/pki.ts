export { createAuthority, issueCertificate, type CertifiedKey } from '../pki/certificates.ts';
export { generatePrivateKey, privateKeyPem, type KeyAlgorithm } from '../pki/keys.ts';
