import { isList, ownValue } from '@pentad/shared-runtime/data';
import {
  asList,
  asText,
  checkedLength,
  isMap,
  isNil,
  isNumber,
  isTrue,
  joined,
  kindOf,
  show,
  showAll,
  toInteger,
  toNumber,
  variadic,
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

function slice(value: unknown, ...bounds: unknown[]): unknown {
  const whole = typeof value === 'string' ? value : asList(value);
  const [start = 0, end = whole.length] = bounds.map(toNumber);
  if (start < 0 || start > end || end > whole.length) throw new Error('the bounds are out of range');
  return whole.slice(start, end);
}

function formatOne(verb: string, value: unknown, precision: number | undefined): string {
  if (verb === 'v' && precision && isNumber(value)) return String(Number(toNumber(value).toPrecision(precision)));
  if (verb === 's' || verb === 'v' || verb === 't') return show(value).slice(0, precision);
  if (verb === 'q') return isList(value) ? show(showAll(value).map(quoted)) : quoted(show(value));
  if (verb === 'x' && typeof value === 'string') return Buffer.from(value).toString('hex');
  if (!'dfx'.includes(verb)) throw new Error(`the verb %${verb} is not supported`);
  if (!/^-?\d[\d.e+-]*$/i.test(show(value))) throw new Error(`%${verb} needs a number, and got ${kindOf(value)}`);
  if (verb === 'f') return toNumber(value).toFixed(precision ?? 6);
  const integer = /^-?\d+$/.test(show(value)) ? BigInt(show(value)) : toInteger(toNumber(value));
  return integer.toString(verb === 'x' ? 16 : 10);
}

function quoted(text: string): string {
  return JSON.stringify(text);
}

function printf(format: unknown, ...args: unknown[]): string {
  const fill = (part: string): string => {
    const [, flag, width, precision, verb] = /^%([-0]?)(\d*)(?:\.(\d+))?(.)$/.exec(part) ?? [];
    if (verb === undefined || verb === '%') return verb ?? part;
    if (args.length === 0) return `%!${verb}(MISSING)`;
    const text = formatOne(verb, args.shift(), precision === undefined ? undefined : Number(precision));
    const length = checkedLength(Number(width));
    if (flag === '0')
      return text.replace(/[^-].*/s, (digits) => digits.padStart(length - text.length + digits.length, '0'));
    return flag === '-' ? text.padEnd(length) : text.padStart(length);
  };
  const parts = asText(format).split(/(%[-0]?\d*(?:\.\d+)?.)/);
  const text = joined(parts.values().map(fill));
  if (args.length > 0) throw new Error(`the format has no verb for ${args.length} of the arguments`);
  return text;
}

function print(...args: unknown[]): string {
  const isSpaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== 'string' && typeof args[index - 1] !== 'string';
  return showAll(args)
    .map((text, index) => (isSpaced(index) ? ' ' : '') + text)
    .join('');
}

const HTML: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&#34;', "'": '&#39;' };

/** The functions of text/template. `and` and `or` stop early, so the evaluator has them. */
export const BUILTINS: Record<string, TemplateFunction> = {
  not: (value) => !isTrue(value),
  eq: variadic((first, second, ...others) => [second, ...others].some((other) => equals(first, other))),
  ne: (a, b) => !equals(a, b),
  lt: (a, b) => compare(a, b) < 0,
  le: (a, b) => compare(a, b) <= 0,
  gt: (a, b) => compare(a, b) > 0,
  ge: (a, b) => compare(a, b) >= 0,
  len: lengthOf,
  index: variadic((collection, ...keys) => keys.reduce(indexOnce, collection)),
  slice: variadic(slice),
  print: variadic(print),
  printf: variadic(printf),
  println: variadic((...args) => `${showAll(args).join(' ')}\n`),
  html: variadic((...args) => print(...args).replace(/[<>&"']/g, (character) => HTML[character] ?? character)),
  urlquery: variadic((...args) =>
    encodeURIComponent(print(...args))
      .replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll('%20', '+'),
  ),
};
