import { isJsonObject, isList, type JsonObject } from '@pentad/shared-runtime';
import { exactNumber, isExactNumber } from '../api/exact-json.ts';

export type TemplateFunction = (...args: unknown[]) => unknown;

const MAX_LENGTH = 16 * 2 ** 20;

export function isMap(value: unknown): value is JsonObject {
  return isJsonObject(value) && !isExactNumber(value);
}

export function isNumber(value: unknown): boolean {
  return typeof value === 'number' || isExactNumber(value);
}

export function isNil(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

export function sortedEntries(map: JsonObject): [string, unknown][] {
  return Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Go's idea of true: anything but a zero value or an empty collection. */
export function isTrue(value: unknown): boolean {
  if (isList(value)) return value.length > 0;
  return isMap(value) ? Object.keys(value).length > 0 : Boolean(value);
}

/** What Go's `%v` prints. */
export function show(value: unknown): string {
  if (typeof value === 'string') return value;
  if (isNil(value)) return '<nil>';
  if (isList(value)) return `[${value.map(show).join(' ')}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const entries = sortedEntries(value).map(([key, item]) => `${key}:${show(item)}`);
  return `map[${entries.join(' ')}]`;
}

/** Names a value in an error without quoting it, since it may be secret. */
export function kindOf(value: unknown): string {
  if (isNil(value)) return 'invalid';
  if (isList(value)) return 'slice';
  if (isMap(value)) return 'map';
  if (isNumber(value)) return 'float64';
  return typeof value === 'string' ? 'string' : 'bool';
}

export function asText(value: unknown): string {
  if (typeof value !== 'string') throw new Error(`expected a string, and got ${kindOf(value)}`);
  return value;
}

export function asList(value: unknown): unknown[] {
  if (!isList(value)) throw new Error(`expected a list, and got ${kindOf(value)}`);
  return value;
}

export function asMap(value: unknown): JsonObject {
  if (!isMap(value)) throw new Error(`expected a map, and got ${kindOf(value)}`);
  return value;
}

/** As in Sprig, what is no number counts as 0. */
export function toNumber(value: unknown): number {
  return Number(isExactNumber(value) ? value.rawJSON : value) || 0;
}

export function toInteger(value: unknown): bigint {
  return /^-?\d+$/.test(show(value)) ? BigInt(show(value)) : BigInt(Math.trunc(toNumber(value)));
}

export function fromInteger(value: bigint): unknown {
  return exactNumber(String(value));
}

export function checkedLength(length: number): number {
  if (length > MAX_LENGTH) throw new Error('the result is larger than the limit of 16 MiB');
  return length;
}

/** JSON as Go writes it: keys sorted, and the characters of HTML escaped. */
export function goJson(value: unknown, indent?: number): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isMap(item) ? Object.fromEntries(sortedEntries(item)) : item;
  const escape = (character: string): string => `\\u00${character.charCodeAt(0).toString(16)}`;
  return JSON.stringify(value ?? null, sorted, indent).replace(/[<>&]/g, escape);
}
