import type { Secret } from './builtin.ts';

export function secretBytes(secret: Secret, key: string): Buffer | undefined {
  const encoded = secret.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64');
}

export function secretText(secret: Secret, key: string): string | undefined {
  return secretBytes(secret, key)?.toString();
}

export function decodeSecretData({ data = {} }: Secret): Record<string, string> {
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));
}

export function encodeSecretData(values: Record<string, string | Uint8Array>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString('base64')]));
}
