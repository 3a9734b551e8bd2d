import { X509Certificate } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { createAuthority, issueCertificate } from './certificates.ts';
import { generatePrivateKey } from './keys.ts';

const validity = { notBefore: new Date('2030-01-01T00:00:00Z'), notAfter: new Date('2060-01-01T00:00:00Z') };

test.each(['ed25519', 'p256', 'rsa2048'])(
  'an authority with a key of type %s issues certificates that verify',
  async (algorithm) => {
    const authority = await createAuthority({ ...validity, algorithm, subject: { commonName: 'root' } });
    const issued = await issueCertificate(authority, {
      ...validity,
      algorithm: 'p256',
      subject: { organizations: ['a, b'] },
      hosts: ['::1'],
    });
    const [root, leaf] = [authority, issued].map(({ certificate }) => new X509Certificate(certificate));
    expect([root.ca, leaf.ca, leaf.checkIssued(root), leaf.verify(root.publicKey)]).toEqual([true, false, true, true]);
    expect([leaf.checkPrivateKey(issued.key), leaf.checkIP('::1'), leaf.validToDate.getUTCFullYear()]).toEqual([
      true,
      '::1',
      2060,
    ]);
  },
);

test('the event loop keeps turning while a key is made', async () => {
  const turn = new Promise((resolve) => setImmediate(resolve, 'a turn'));
  const key = generatePrivateKey('rsa2048');
  expect(await Promise.race([key, turn])).toBe('a turn');
  expect((await key).asymmetricKeyDetails.modulusLength).toBe(2048);
});
