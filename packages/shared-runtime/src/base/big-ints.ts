import { isJsonObject, isList } from './json.ts';

/** What Node has and TypeScript's library does not declare yet. */
const json = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
};

/** `JSON.parse`, but a whole number beyond 2^53, which Go's `int64` holds, becomes a `bigint` instead of being rounded. */
export function parseWithBigInts(text: string): unknown {
  // A reviver makes parsing several times slower.
  if (!/[:,[]\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return json.parse(text, (_key, value, { source = '' }) =>
    hasUnsafeInteger(typeof value === 'number' && value) && /^-?\d+$/.test(source) ? BigInt(source) : value,
  );
}

export function stringifyWithBigInts(value: unknown): string {
  return JSON.stringify(value, (_key, item: unknown) => (typeof item === 'bigint' ? json.rawJSON(String(item)) : item));
}

/** Whether `JSON.parse` may have rounded an integer in this value. */
export function hasUnsafeInteger(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return (isList(value) || isJsonObject(value)) && Object.values(value).some(hasUnsafeInteger);
}
