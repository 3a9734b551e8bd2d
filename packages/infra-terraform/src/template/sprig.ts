import { createHash } from 'node:crypto';
import {
  isList,
  jsonEqual,
  MIB,
  ownValue,
  setOwnValue,
  sortedEntries,
  type JsonObject,
} from '@pentad/shared-runtime/data';
import type { Environment } from '@pentad/shared-runtime/http';
import { parseExactJson } from '../api/exact-json.ts';
import { DATES } from './dates.ts';
import { NUMBERS } from './numbers.ts';
import { RANDOM } from './random.ts';
import { allMatches, firstMatch, matcherOf, replaceMatches, splitAtMatches } from './regex.ts';
import { TEXT } from './text.ts';
import { VERSIONS } from './versions.ts';
import {
  asList,
  asMap,
  asText,
  checkedLength,
  checkedSize,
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
  onText,
  toNumber,
  variadic,
  type Functions,
  type TemplateFunction,
} from './values.ts';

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

const numbered = (parts: string[]): JsonObject => Object.fromEntries(parts.map((part, at) => [`_${at}`, part]));

function splitUpTo(separator: string, limit: number, text: string): string[] {
  const parts = text.split(separator);
  if (limit < 0 || parts.length <= limit) return parts;
  return limit === 0 ? [] : [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(separator)];
}

function typeOf(value: unknown): string {
  const kind = kindOf(value);
  return { slice: '[]interface {}', map: 'map[string]interface {}', invalid: '<nil>' }[kind] ?? kind;
}

function chunk(size: unknown, list: unknown): unknown[][] {
  const [length, items] = [toNumber(size), asList(list)];
  if (length < 1) throw new Error('the size is less than 1');
  return Array.from({ length: Math.ceil(items.length / length) }, (_item, at) =>
    items.slice(at * length, (at + 1) * length),
  );
}

/** The keys, then the default, then the map. */
function dig(key: unknown, fallback: unknown, ...others: unknown[]): unknown {
  const args = [key, fallback, ...others];
  const step = (map: unknown, name: unknown): unknown => ownValue(asMap(map), asText(name));
  return args.slice(0, -2).reduce(step, args.at(-1)) ?? args.at(-2);
}

function mergeOverwrite(target: JsonObject, source: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(source)) {
    const existing = ownValue(target, key);
    if (isMap(existing) && isMap(value)) mergeOverwrite(existing, value);
    else setOwnValue(target, key, value);
  }
  return target;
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
  split: onText((separator, text) => numbered(text.split(separator))),
  regexMatch: onText((pattern, text) => matcherOf(pattern, text).find()),
  regexFind: onText(firstMatch),
  regexReplaceAll: onText(replaceMatches),
  regexReplaceAllLiteral: onText((pattern, text, literal) =>
    replaceMatches(pattern, text, literal.replaceAll('$', '$$$$')),
  ),
  regexFindAll: (pattern, text, limit) => allMatches(asText(pattern), asText(text), toNumber(limit)),
  regexSplit: (pattern, text, limit) => splitAtMatches(asText(pattern), asText(text), toNumber(limit)),
  regexQuoteMeta: onText((text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
  splitn: (separator, limit, text) => numbered(splitUpTo(asText(separator), toNumber(limit), asText(text))),
  sha512sum: hash('sha512'),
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
  all: variadic((...values) => values.every(isTrue)),
  any: variadic((...values) => values.some(isTrue)),
  deepEqual: (a, b) => jsonEqual(checkedSize(a), b),
  deepCopy: (value) => parseExactJson(rawGoJson(checkedSize(value))),
  typeOf,
  typeIs: (type, value) => typeOf(value) === type,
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
  toStrings: (list) => present(isList(list) ? list : [list]),
  mustSlice: variadic((list, ...[start = 0, end]) =>
    asList(list).slice(toNumber(start), end === undefined ? end : toNumber(end)),
  ),
  chunk,
  dig: variadic(dig),
  pluck: variadic((key, ...maps) =>
    maps.map((map) => ownValue(asMap(map), asText(key))).filter((value) => value !== undefined),
  ),
  unset: (map, key) => {
    delete asMap(map)[asText(key)];
    return map;
  },
  mergeOverwrite: variadic((first, ...others) => others.map(asMap).reduce(mergeOverwrite, asMap(first))),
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

const OWN: Functions = { ...STRINGS, ...TEXT, ...LOGIC, ...NUMBERS, ...COLLECTIONS, ...DATES, ...VERSIONS, ...RANDOM };

/** Each has a twin called `must...`, which in Go returns an error where this one panics. */
const WITH_TWIN =
  `append chunk compact dateModify deepCopy first fromJson has initial last merge mergeOverwrite prepend rest
  reverse regexFind regexFindAll regexMatch regexReplaceAll regexReplaceAllLiteral regexSplit toDate toJson toPrettyJson
  toRawJson uniq without`.split(/\s+/);

const ALIASES = {
  ...Object.fromEntries(WITH_TWIN.map((name) => [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, name])),
  ...{ biggest: 'max', push: 'append', mustPush: 'append', trimall: 'trimAll', tuple: 'list', typeIsLike: 'typeIs' },
  ...{ date_in_zone: 'dateInZone', date_modify: 'dateModify', must_date_modify: 'dateModify' },
};

/** Sprig's functions, but for those that use the network, make keys and certificates, or hash passwords. */
export const SPRIG: Functions = {
  ...OWN,
  ...Object.fromEntries(Object.entries(ALIASES).flatMap(([alias, name]) => (OWN[name] ? [[alias, OWN[name]]] : []))),
};

/** For a template that runs beside the module, which can read the same variables. */
export function environmentFunctions(env: Environment): Functions {
  const read = (name: string): string => (Object.hasOwn(env, name) ? (env[name] ?? '') : '');
  return {
    env: onText(read),
    expandenv: onText((text) =>
      text.replace(/\$(\{[^}]*\}|\w+)/g, (_match, name: string) => read(name.replace(/[{}]/g, ''))),
    ),
  };
}
