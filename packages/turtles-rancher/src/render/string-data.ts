import { encodeSecretData, Secret } from '@pentad/shared-runtime';
import { isJsonObject } from '@pentad/shared-runtime/data';
import { describeManifest, isKind, type Manifest } from './manifest.ts';

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** The server moves `stringData` to `data`, after which no field manager could remove a key or see it change. */
export function withoutStringData({ stringData, ...secret }: Manifest): Manifest {
  if (!isJsonObject(stringData)) return secret;
  const texts = Object.entries(stringData).map(([key, value]) => [key, asText(value ?? '')] as const);
  const data = { ...(isJsonObject(secret.data) ? secret.data : {}), ...encodeSecretData(Object.fromEntries(texts)) };
  return { ...secret, data };
}

/** In `password: ${P}`, YAML reads 0123 as 83 and `no` as false. Such a value counts only if `text` spells it the same. */
export function checkStringData(object: Manifest, text: string): void {
  if (!isKind(object, Secret) || !isJsonObject(object.stringData)) return;
  const literally = (word: string): string => word.replace(/\W/g, '\\$&');
  for (const [key, value] of Object.entries(object.stringData)) {
    if (typeof value !== 'number' && typeof value !== 'boolean') continue;
    if (new RegExp(`${literally(key)}["']?:\\s+${literally(asText(value))}(?:[\\s,}]|$)`).test(text)) continue;
    const problem = `reads as a ${typeof value}, which would change it: put quotes around it, or around its variable's value`;
    throw new Error(`stringData.${key} of ${describeManifest(object)} ${problem}`);
  }
}
