import { generateKeyPair } from 'node:crypto';
import { promisify } from 'node:util';

function field(bytes: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

/** SSH's integers are signed, so one whose top bit is set needs a zero in front. */
function integer(base64url: string): Buffer {
  const bytes = Buffer.from(base64url, 'base64url');
  return field((bytes[0] ?? 0) > 127 ? Buffer.concat([Buffer.of(0), bytes]) : bytes);
}

/** Azure insists on a key or a password. Nobody has the private half of this one. */
export async function throwawayKey(): Promise<string> {
  const { publicKey } = await promisify(generateKeyPair)('rsa', { modulusLength: 2048 });
  const { e = '', n = '' } = publicKey.export({ format: 'jwk' });
  const blob = Buffer.concat([field(Buffer.from('ssh-rsa')), integer(e), integer(n)]);
  return Buffer.from(`ssh-rsa ${blob.toString('base64')}\n`).toString('base64');
}

/** Whether this is base64 of an authorized_keys line whose key is whole and of the type that it claims. */
export function isEncodedKey(encoded: string): boolean {
  if (!/^[A-Za-z0-9+/\r\n]+={0,2}\s*$/.test(encoded)) return false;
  const line = Buffer.from(encoded, 'base64').toString();
  const [, type, key = ''] = /(?:^|\s)((?:ssh|ecdsa|sk)-\S+)[ \t]+([A-Za-z0-9+/]+=*)/.exec(line) ?? [];
  const fields: Buffer[] = [];
  let rest = Buffer.from(key, 'base64');
  while (rest.length >= 4 && rest.readUInt32BE() <= rest.length - 4) {
    const end = 4 + rest.readUInt32BE();
    fields.push(rest.subarray(4, end));
    rest = rest.subarray(end);
  }
  return rest.length === 0 && fields.length >= 2 && fields[0]?.toString() === type;
}
