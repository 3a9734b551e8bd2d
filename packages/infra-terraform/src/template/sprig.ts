import { createHash } from 'node:crypto';
import { isList, jsonEqual, ownValue, setOwnValue, type JsonObject } from '@pentad/shared-runtime';
import { parseExactJson } from '../api/exact-json.ts';
import {
  asList,
  asMap,
  asText,
  checkedLength,
  fromInteger,
  goJson,
  isMap,
  isNil,
  isTrue,
  kindOf,
  show,
  sortedEntries,
  toInteger,
  toNumber,
  type TemplateFunction,
} from './values.ts';

type Functions = Record<string, TemplateFunction>;

const onText =
  (work: (...texts: string[]) => unknown): TemplateFunction =>
  (...args) => {
    if (args.length < work.length) throw new Error(`expected ${work.length} arguments, and got ${args.length}`);
    return work(...args.map(asText));
  };

const fold =
  (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  (...args) =>
    fromInteger(args.map(toInteger).reduce(combine));

const hash = (algorithm: string): TemplateFunction =>
  onText((text) => createHash(algorithm).update(text).digest('hex'));

const present = (values: unknown[]): string[] => values.filter((value) => !isNil(value)).map(show);
const repeat = (count: unknown, text: string): string =>
  text.repeat(checkedLength(toNumber(count) * text.length) && toNumber(count));
const indent = (width: unknown, text: unknown): string => asText(text).replace(/^|(?<=\n)/g, repeat(width, ' '));
const has = (item: unknown, list: unknown[]): boolean => list.some((other) => jsonEqual(item, other));

function trimAll(characters: string, text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && characters.includes(text.charAt(start))) start++;
  while (start < end && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/** Keys of the first map win, unless their values are empty. */
function merge(target: JsonObject, source: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(source)) {
    const existing = ownValue(target, key);
    if (isMap(existing) && isMap(value)) merge(existing, value);
    else if (!isTrue(existing)) setOwnValue(target, key, value);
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
  replace: onText((old, replacement, text) => text.replaceAll(old, () => replacement)),
  splitList: onText((separator, text) => text.split(separator)),
  split: onText((separator, text) => Object.fromEntries(text.split(separator).map((part, at) => [`_${at}`, part]))),
  regexMatch: onText((pattern, text) => new RegExp(pattern).test(text)),
  regexFind: onText((pattern, text) => new RegExp(pattern).exec(text)?.[0] ?? ''),
  regexReplaceAll: onText((pattern, text, replacement) =>
    text.replace(new RegExp(pattern, 'g'), replacement.replace(/\$\{(\d)\}/g, '$$0$1')),
  ),
  b64enc: onText((text) => Buffer.from(text).toString('base64')),
  b64dec: onText((text) => Buffer.from(text, 'base64').toString()),
  sha1sum: hash('sha1'),
  sha256sum: hash('sha256'),
  repeat: (count, text) => repeat(count, asText(text)),
  substr: (start, end, text) =>
    asText(text).slice(Math.max(0, toNumber(start)), toNumber(end) < 0 ? undefined : toNumber(end)),
  trunc: (length, text) =>
    toNumber(length) < 0 ? asText(text).slice(toNumber(length)) : asText(text).slice(0, toNumber(length)),
  indent,
  nindent: (width, text) => `\n${indent(width, text)}`,
  quote: (...values) =>
    present(values)
      .map((text) => JSON.stringify(text))
      .join(' '),
  squote: (...values) =>
    present(values)
      .map((text) => `'${text}'`)
      .join(' '),
  cat: (...values) => present(values).join(' '),
  join: (separator, list) => present(isList(list) ? list : [list]).join(asText(separator)),
};

const LOGIC: Functions = {
  default: (fallback, value) => (isTrue(value) ? value : fallback),
  empty: (value) => !isTrue(value),
  coalesce: (...values) => values.find(isTrue),
  ternary: (yes, no, condition) => (isTrue(condition) ? yes : no),
  fail: onText((message) => {
    throw new Error(message);
  }),
  kindOf,
  kindIs: (kind, value) => kindOf(value) === kind,
  toString: (value: unknown) => show(value),
  toJson: (value) => goJson(value),
  toPrettyJson: (value) => goJson(value, 2),
  toRawJson: (value) => JSON.stringify(parseExactJson(goJson(value))),
  fromJson: onText(parseExactJson),
};

const NUMBERS: Functions = {
  int: (value) => fromInteger(toInteger(value)),
  int64: (value) => fromInteger(toInteger(value)),
  atoi: onText((text) => fromInteger(toInteger(text))),
  float64: toNumber,
  add: fold((a, b) => a + b),
  add1: (value) => fromInteger(toInteger(value) + 1n),
  sub: fold((a, b) => a - b),
  mul: fold((a, b) => a * b),
  div: fold((a, b) => a / b),
  mod: fold((a, b) => a % b),
  max: fold((a, b) => (a > b ? a : b)),
  min: fold((a, b) => (a < b ? a : b)),
  floor: (value) => Math.floor(toNumber(value)),
  ceil: (value) => Math.ceil(toNumber(value)),
  until: (count) => Array.from({ length: checkedLength(toNumber(count) * 8) / 8 }, (_item, index) => index),
};

const COLLECTIONS: Functions = {
  list: (...items) => items,
  first: (list) => asList(list)[0],
  last: (list) => asList(list).at(-1),
  rest: (list) => asList(list).slice(1),
  initial: (list) => asList(list).slice(0, -1),
  append: (list, item) => [...asList(list), item],
  prepend: (list, item) => [item, ...asList(list)],
  concat: (...lists) => lists.flatMap(asList),
  reverse: (list) => asList(list).toReversed(),
  uniq: (list) => asList(list).filter((item, index, all) => !has(item, all.slice(0, index))),
  without: (list, ...items) => asList(list).filter((item) => !has(item, items)),
  has: (item, list) => has(item, asList(list ?? [])),
  compact: (list) => asList(list).filter(isTrue),
  sortAlpha: (list) => asList(list).map(show).sort(),
  dict: (...pairs) =>
    Object.fromEntries(pairs.flatMap((key, at) => (at % 2 === 0 ? [[show(key), pairs[at + 1] ?? '']] : []))),
  get: (map, key) => ownValue(asMap(map), asText(key)) ?? '',
  set: (map, key, value) => {
    setOwnValue(asMap(map), asText(key), value);
    return map;
  },
  hasKey: (map, key) => Object.hasOwn(asMap(map ?? {}), asText(key)),
  keys: (...maps) => maps.flatMap((map) => sortedEntries(asMap(map)).map(([key]) => key)),
  values: (map) => sortedEntries(asMap(map)).map(([, value]) => value),
  pick: (map, ...keys) => Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => keys.includes(key))),
  omit: (map, ...keys) => Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => !keys.includes(key))),
  merge: (...maps) => maps.map(asMap).reduce(merge),
};

/** The commonly used functions of Sprig. None reads the clock, the environment or the network. */
export const SPRIG: Functions = { ...STRINGS, ...LOGIC, ...NUMBERS, ...COLLECTIONS };
