import { isJsonObject, isList, MIB, sortedEntries, type JsonObject } from '@pentad/shared-runtime/data';
import { exactNumber, isExactNumber } from '../api/exact-json.ts';
import { parseInteger } from './literals.ts';

/** It takes as many arguments as it names, and if it is variadic any further ones. */
export type TemplateFunction = ((...args: unknown[]) => unknown) & { isVariadic?: true };

export type Functions = Record<string, TemplateFunction>;

const MAX_LENGTH = 16 * MIB;
const MAX_DEPTH = 1000;
/** What an item of a collection counts for, beside its text. */
export const ITEM_LENGTH = 8;

export function variadic(work: TemplateFunction): TemplateFunction {
  return Object.assign(work, { isVariadic: true as const });
}

export function onText(work: (...texts: string[]) => unknown): TemplateFunction {
  return Object.defineProperty((...args: unknown[]) => work(...args.map(asText)), 'length', { value: work.length });
}

export function isMap(value: unknown): value is JsonObject {
  return isJsonObject(value) && !isExactNumber(value);
}

export function isNumber(value: unknown): boolean {
  return typeof value === 'number' || isExactNumber(value);
}

export function isNil(value: unknown): value is null | undefined {
  return value === null || value === undefined;
}

/** Go's idea of true: anything but a zero value or an empty collection. */
export function isTrue(value: unknown): boolean {
  if (isList(value)) return value.length > 0;
  return isMap(value) ? Object.keys(value).length > 0 : Boolean(value);
}

/** What Go's `%v` prints. */
export function show(value: unknown): string {
  return format(checkedSize(value));
}

export function showAll(values: unknown[]): string[] {
  return checkedSize(values).map(format);
}

function format(value: unknown): string {
  if (typeof value === 'string') return value;
  if (isNil(value)) return '<nil>';
  if (isList(value)) return `[${value.map(format).join(' ')}]`;
  if (!isMap(value)) return JSON.stringify(value);
  const entries = sortedEntries(value).map(([key, item]) => `${key}:${format(item)}`);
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

/** As in Go, a map that is not there reads as an empty one. */
export function asMap(value: unknown): JsonObject {
  if (isNil(value)) return {};
  if (!isMap(value)) throw new Error(`expected a map, and got ${kindOf(value)}`);
  return value;
}

/** As in Sprig, what is no number counts as 0. */
export function toNumber(value: unknown): number {
  return isList(value) ? 0 : Number(isExactNumber(value) ? value.rawJSON : value) || 0;
}

export function toInteger(value: unknown): bigint {
  if (typeof value === 'string') return parseInteger(value.replace(/\.0+$/, '')) ?? 0n;
  return /^-?\d+$/.test(show(value)) ? BigInt(show(value)) : BigInt(Math.trunc(toNumber(value)));
}

export function fromInteger(value: bigint): unknown {
  return exactNumber(String(value));
}

export function checkedLength(length: number): number {
  if (length > MAX_LENGTH) throw new Error('the result is larger than the limit of 16 MiB');
  return length;
}

/** A collection can hold another many times over, or itself, so that a small one prints without end. */
export function checkedSize<T>(value: T): T {
  let length = 0;
  const measure = (item: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) throw new Error(`a value is nested more than ${MAX_DEPTH} levels deep`);
    length = checkedLength(length + (typeof item === 'string' ? item.length : ITEM_LENGTH));
    const parts = isMap(item) ? Object.entries(item).flat() : item;
    if (isList(parts)) for (const part of parts) measure(part, depth + 1);
  };
  measure(value, 0);
  return value;
}

/** Stops at the limit, before the text is made. */
export function joined(parts: Iterable<string>, separator = ''): string {
  let text: string | undefined;
  for (const part of parts) {
    text = text === undefined ? part : text + separator + part;
    checkedLength(text.length);
  }
  return text ?? '';
}

/** JSON as Go writes it: keys sorted, and the characters of HTML escaped. */
export function goJson(value: unknown, indent?: number): string {
  return escapeAll(rawGoJson(value, indent), /[<>&]/g);
}

export function rawGoJson(value: unknown, indent?: number): string {
  // An object would put keys that are numbers first, whatever their order.
  const sorted = (_key: string, item: unknown): unknown =>
    isMap(item) ? new Proxy({ ...item }, { ownKeys: () => Object.keys(item).sort() }) : item;
  return escapeAll(JSON.stringify(value ?? null, sorted, indent), /[\u2028\u2029]/g);
}

function escapeAll(json: string, characters: RegExp): string {
  return json.replace(characters, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
