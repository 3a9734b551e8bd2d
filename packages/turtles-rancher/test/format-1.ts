import { readFileSync } from 'node:fs';

/** What release 0.28.0 stored, ready to be created in this namespace. */
export function formatOne(namespace) {
  const text = readFileSync(new URL('fixtures/format-1.json', import.meta.url), 'utf8');
  return JSON.parse(text.replaceAll('NAMESPACE', namespace), (key, value) => (key === 'uid' ? undefined : value));
}
