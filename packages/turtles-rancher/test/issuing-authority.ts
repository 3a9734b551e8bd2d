import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@jest/globals';
import { LOOPBACK, run } from '@pentad/sandbox';

/** A server's certificate under an issuing authority, whose root nobody is given. */
export async function underIssuingAuthority(folder) {
  const file = (name) => path.join(folder, name);
  const newKey = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2'.split(' ');
  const signedBy = (name) => ['-CA', file(`${name}.crt`), '-CAkey', file(`${name}.key`)];
  const asServer = ['-addext', 'basicConstraints=CA:FALSE', '-addext', `subjectAltName=IP:${LOOPBACK}`];
  const chain = { root: [], issuing: signedBy('root'), server: [...signedBy('issuing'), ...asServer] };
  for (const [name, args] of Object.entries(chain)) {
    const files = ['-keyout', file(`${name}.key`), '-out', file(`${name}.crt`)];
    expect(await run('openssl', [...newKey, '-subj', `/CN=${name}`, ...files, ...args])).toMatchObject({ code: 0 });
  }
  const [ca, cert, key] = ['issuing.crt', 'server.crt', 'server.key'].map((name) => readFileSync(file(name), 'utf8'));
  return { ca, cert: cert + ca, key };
}
