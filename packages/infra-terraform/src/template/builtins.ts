import { isList, ownValue } from '@pentad/shared-runtime';
import {
  asList,
  asText,
  checkedLength,
  isMap,
  isNil,
  isNumber,
  isTrue,
  kindOf,
  show,
  toInteger,
  toNumber,
  type TemplateFunction,
} from './values.ts';

function compare(a: unknown, b: unknown): number {
  if (isNumber(a) && isNumber(b)) return toNumber(a) - toNumber(b) || Number(toInteger(a) - toInteger(b));
  if (typeof a === 'string' && typeof b === 'string') return Number(a > b) - Number(a < b);
  throw new Error(`cannot compare ${kindOf(a)} with ${kindOf(b)}`);
}

function equals(a: unknown, b: unknown): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  return typeof a === 'boolean' && typeof b === 'boolean' ? a === b : compare(a, b) === 0;
}

function indexOnce(collection: unknown, key: unknown): unknown {
  if (isMap(collection)) return ownValue(collection, asText(key));
  if (!isList(collection)) throw new Error(`cannot index ${kindOf(collection)}`);
  if (typeof key !== 'number' || !(key in collection)) throw new Error('the index is out of range');
  return collection[key];
}

function lengthOf(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  return isMap(value) ? Object.keys(value).length : asList(value).length;
}

function formatOne(verb: string, value: unknown, precision: number | undefined): string {
  if (verb === 's' || verb === 'v' || verb === 't') return show(value).slice(0, precision);
  if (verb === 'q') return JSON.stringify(show(value));
  if (verb === 'd') return String(toInteger(value));
  if (verb === 'f') return toNumber(value).toFixed(precision ?? 6);
  if (verb !== 'x') throw new Error(`the verb %${verb} is not supported`);
  return typeof value === 'string' ? Buffer.from(value).toString('hex') : toInteger(value).toString(16);
}

function printf(format: unknown, ...args: unknown[]): string {
  return asText(format).replace(/%([-0]?)(\d*)(?:\.(\d+))?(.)/g, (...match: (string | undefined)[]) => {
    const [, flag, width, precision, verb = ''] = match;
    if (verb === '%') return verb;
    if (args.length === 0) return `%!${verb}(MISSING)`;
    const text = formatOne(verb, args.shift(), precision === undefined ? undefined : Number(precision));
    const length = checkedLength(Number(width));
    if (flag === '0')
      return text.replace(/[^-].*/s, (digits) => digits.padStart(length - text.length + digits.length, '0'));
    return flag === '-' ? text.padEnd(length) : text.padStart(length);
  });
}

function print(...args: unknown[]): string {
  const isSpaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== 'string' && typeof args[index - 1] !== 'string';
  return args.map((arg, index) => (isSpaced(index) ? ' ' : '') + show(arg)).join('');
}

const HTML: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&#34;', "'": '&#39;' };

/** The functions of text/template. `and` and `or` stop early, so the evaluator has them. */
export const BUILTINS: Record<string, TemplateFunction> = {
  not: (value) => !isTrue(value),
  eq: (first, ...others) => others.some((other) => equals(first, other)),
  ne: (a, b) => !equals(a, b),
  lt: (a, b) => compare(a, b) < 0,
  le: (a, b) => compare(a, b) <= 0,
  gt: (a, b) => compare(a, b) > 0,
  ge: (a, b) => compare(a, b) >= 0,
  len: lengthOf,
  index: (collection, ...keys) => keys.reduce(indexOnce, collection),
  slice: (value, ...bounds) => (typeof value === 'string' ? value : asList(value)).slice(...bounds.map(toNumber)),
  print,
  printf,
  println: (...args) => `${args.map(show).join(' ')}\n`,
  html: (...args) => print(...args).replace(/[<>&"']/g, (character) => HTML[character] ?? character),
  urlquery: (...args) =>
    encodeURIComponent(print(...args))
      .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll('%20', '+'),
};
