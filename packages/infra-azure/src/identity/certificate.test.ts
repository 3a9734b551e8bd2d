import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { createAuthority, privateKeyPem } from '@pentad/shared-runtime/pki';
import { plainPem } from './certificate.ts';

const validity = { notBefore: new Date(), notAfter: new Date(Date.now() + 86_400_000) };
const [own, other] = await Promise.all(
  ['own', 'other'].map((commonName) => createAuthority({ algorithm: 'rsa2048', subject: { commonName }, ...validity })),
);
const pem = Buffer.from(own.certificate + privateKeyPem(own.key));
const directory = mkdtempSync(path.join(tmpdir(), 'certificate-'));
const file = path.join(directory, 'client.pem');
writeFileSync(file, pem);
afterAll(() => rmSync(directory, { recursive: true }));

const pkcs12 = (password, ...options) =>
  execFileSync('openssl', ['pkcs12', '-export', '-in', file, '-passout', `pass:${password}`, ...options]);
const OLD_CIPHERS = ['-keypbe', 'PBE-SHA1-3DES', '-certpbe', 'PBE-SHA1-3DES', '-macalg', 'sha1'];

test.each([
  ['AES and a password', 'open sesame', []],
  ['triple DES and a password', 'open sesame', OLD_CIPHERS],
  ['triple DES and no password', '', OLD_CIPHERS],
])('PKCS #12 with %s gives what its PEM gives', (_, password, options) => {
  expect(plainPem(pkcs12(password, ...options), password)).toBe(plainPem(pem));
});

test('a wrong password is named as the cause', () => {
  const cause = expect.objectContaining({ message: expect.stringContaining('password') });
  expect(() => plainPem(pkcs12('right'), 'wrong')).toThrow(expect.objectContaining({ cause }));
});

test("the key's own certificate leads the chain, wherever it stood", () => {
  const chain = plainPem(Buffer.from(other.certificate + pem));
  expect(chain.replace(/\s/g, '').startsWith((own.certificate + other.certificate).replace(/\s/g, ''))).toBe(true);
});
