import { createHash } from 'node:crypto';
import { isList, jsonEqual, MIB, ownValue, setOwnValue, sortedEntries, type JsonObject } from '@pentad/shared-runtime';
import { parseExactJson } from '../api/exact-json.ts';
import { firstMatch, matcherOf, replaceMatches } from './regex.ts';
import {
  asList,
  asMap,
  asText,
  checkedLength,
  checkedSize,
  fromInteger,
  goJson,
  isMap,
  isNil,
  isTrue,
  ITEM_LENGTH,
  joined,
  kindOf,
  rawGoJson,
  show,
  showAll,
  toInteger,
  toNumber,
  variadic,
  type TemplateFunction,
} from './values.ts';

type Functions = Record<string, TemplateFunction>;

function onText(work: (...texts: string[]) => unknown): TemplateFunction {
  return Object.defineProperty((...args: unknown[]) => work(...args.map(asText)), 'length', { value: work.length });
}

const onIntegers =
  (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  (a, b) =>
    fromInteger(combine(toInteger(a), toInteger(b)));

const fold = (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  variadic((first, ...others) => fromInteger([first, ...others].map(toInteger).reduce(combine)));

const hash = (algorithm: string): TemplateFunction =>
  onText((text) => createHash(algorithm).update(text).digest('hex'));

const present = (values: unknown[]): string[] => showAll(values.filter((value) => !isNil(value)));
const repeat = (count: unknown, text: string): string =>
  text.repeat(checkedLength(toNumber(count) * text.length) && toNumber(count));
const replace = (old: string, replacement: string, text: string): string =>
  joined(old === '' ? ['', ...Array.from(text), ''] : text.split(old), replacement);
const indent = (width: unknown, text: unknown): string =>
  repeat(width, ' ') + replace('\n', `\n${repeat(width, ' ')}`, asText(text));
const has = (item: unknown, list: unknown[]): boolean => list.some((other) => jsonEqual(item, other));

function trimAll(characters: string, text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text.charAt(start))) start++;
  while (start < end && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

function b64dec(text: string): string {
  if (!/^[\w+/\s-]*=?=?\s*$/.test(text)) throw new Error('the text is not base64');
  return Buffer.from(text, 'base64').toString();
}

/** Parsed, a text takes up to twenty times its length. */
function fromJson(text: string): unknown {
  if (text.length > MIB) throw new Error('the text is larger than the limit of 1 MiB');
  return parseExactJson(text);
}

function ternary(yes: unknown, no: unknown, condition: unknown): unknown {
  // Every value of a Secret or a ConfigMap is a string, and "false" would count as true.
  if (typeof condition === 'string') throw new Error('expected a bool, and got string: compare it with eq');
  return isTrue(condition) ? yes : no;
}

function until(count: unknown): number[] {
  const end = toNumber(count);
  checkedLength(Math.abs(end) * ITEM_LENGTH);
  return Array.from({ length: Math.abs(end) }, (_item, index) => (end < 0 ? 0 - index : index));
}

function concat(...lists: unknown[]): unknown[] {
  checkedLength(lists.reduce<number>((sum, list) => sum + asList(list).length, 0) * ITEM_LENGTH);
  return lists.flatMap(asList);
}

function dict(...pairs: unknown[]): JsonObject {
  const valueAt = (at: number): unknown => (at < pairs.length ? (pairs[at] ?? null) : '');
  return Object.fromEntries(pairs.flatMap((key, at) => (at % 2 === 0 ? [[show(key), valueAt(at + 1)]] : [])));
}

/** Keys of the first map win, unless their values are empty. */
function merge(target: JsonObject, source: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(source)) {
    const existing = ownValue(target, key);
    if (isMap(existing) && isMap(value)) merge(existing, value);
    else if (!isTrue(existing) && !isNil(value)) setOwnValue(target, key, value);
  }
  return target;
}

const STRINGS: Functions = {
  upper: onText((text) => text.toUpperCase()),
  lower: onText((text) => text.toLowerCase()),
  title: onText((text) => text.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase())),
  trim: onText((text) => text.trim()),
  trimAll: onText(trimAll),
  trimPrefix: onText((prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: onText((suffix, text) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  nospace: onText((text) => text.replace(/\s/g, '')),
  contains: onText((part, text) => text.includes(part)),
  hasPrefix: onText((prefix, text) => text.startsWith(prefix)),
  hasSuffix: onText((suffix, text) => text.endsWith(suffix)),
  replace: onText(replace),
  splitList: onText((separator, text) => text.split(separator)),
  split: onText((separator, text) => Object.fromEntries(text.split(separator).map((part, at) => [`_${at}`, part]))),
  regexMatch: onText((pattern, text) => matcherOf(pattern, text).find()),
  regexFind: onText(firstMatch),
  regexReplaceAll: onText(replaceMatches),
  b64enc: onText((text) => Buffer.from(text).toString('base64')),
  b64dec: onText(b64dec),
  sha1sum: hash('sha1'),
  sha256sum: hash('sha256'),
  repeat: (count, text) => repeat(count, asText(text)),
  substr: (start, end, text) =>
    asText(text).slice(Math.max(0, toNumber(start)), toNumber(end) < 0 ? undefined : toNumber(end)),
  trunc: (length, text) =>
    toNumber(length) < 0 ? asText(text).slice(toNumber(length)) : asText(text).slice(0, toNumber(length)),
  indent,
  nindent: (width, text) => `\n${indent(width, text)}`,
  quote: variadic((...values) =>
    present(values)
      .map((text) => JSON.stringify(text))
      .join(' '),
  ),
  squote: variadic((...values) =>
    present(values)
      .map((text) => `'${text}'`)
      .join(' '),
  ),
  cat: variadic((...values) => present(values).join(' ')),
  join: (separator, list) => joined(present(isList(list) ? list : [list]), asText(separator)),
};

const LOGIC: Functions = {
  default: variadic((fallback, ...[value]) => (isTrue(value) ? value : fallback)),
  empty: (value) => !isTrue(value),
  coalesce: variadic((...values) => values.find(isTrue)),
  ternary,
  fail: onText((message) => {
    throw new Error(message);
  }),
  kindOf,
  kindIs: (kind, value) => kindOf(value) === kind,
  toString: (value: unknown) => show(value),
  toJson: (value) => goJson(checkedSize(value)),
  toPrettyJson: (value) => goJson(checkedSize(value), 2),
  toRawJson: (value) => rawGoJson(checkedSize(value)),
  fromJson: onText(fromJson),
};

const NUMBERS: Functions = {
  int: (value) => fromInteger(toInteger(value)),
  int64: (value) => fromInteger(toInteger(value)),
  atoi: onText((text) => (/^[+-]?\d+$/.test(text) ? fromInteger(BigInt(text)) : 0)),
  float64: toNumber,
  add: fold((a, b) => a + b),
  add1: (value) => fromInteger(toInteger(value) + 1n),
  sub: onIntegers((a, b) => a - b),
  mul: fold((a, b) => a * b),
  div: onIntegers((a, b) => a / b),
  mod: onIntegers((a, b) => a % b),
  max: fold((a, b) => (a > b ? a : b)),
  min: fold((a, b) => (a < b ? a : b)),
  floor: (value) => Math.floor(toNumber(value)),
  ceil: (value) => Math.ceil(toNumber(value)),
  until,
};

const COLLECTIONS: Functions = {
  list: variadic((...items) => items),
  first: (list) => asList(list)[0],
  last: (list) => asList(list).at(-1),
  rest: (list) => asList(list).slice(1),
  initial: (list) => asList(list).slice(0, -1),
  append: (list, item) => [...asList(list), item],
  prepend: (list, item) => [item, ...asList(list)],
  concat: variadic(concat),
  reverse: (list) => asList(list).toReversed(),
  uniq: (list) => asList(list).filter((item, index, all) => !has(item, all.slice(0, index))),
  without: variadic((list, ...items) => asList(list).filter((item) => !has(item, items))),
  has: (item, list) => has(item, asList(list ?? [])),
  compact: (list) => asList(list).filter(isTrue),
  sortAlpha: (list) => present(isList(list) ? list : [list]).sort(),
  dict: variadic(dict),
  get: (map, key) => (Object.hasOwn(asMap(map), asText(key)) ? asMap(map)[asText(key)] : ''),
  set: (map, key, value) => {
    const target = asMap(map);
    setOwnValue(target, asText(key), value ?? null);
    return target;
  },
  hasKey: (map, key) => Object.hasOwn(asMap(map), asText(key)),
  keys: variadic((...maps) => maps.flatMap((map) => Object.keys(asMap(map)).sort())),
  values: (map) => sortedEntries(asMap(map)).map(([, value]) => value),
  pick: variadic((map, ...keys) =>
    Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => keys.includes(key))),
  ),
  omit: variadic((map, ...keys) =>
    Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => !keys.includes(key))),
  ),
  merge: variadic((first, ...others) => others.map(asMap).reduce(merge, asMap(first))),
};

/** The commonly used functions of Sprig. None reads the clock, the environment or the network. */
export const SPRIG: Functions = { ...STRINGS, ...LOGIC, ...NUMBERS, ...COLLECTIONS };
