import {
  checkedLength,
  fromInteger,
  ITEM_LENGTH,
  onText,
  show,
  toInteger,
  toNumber,
  variadic,
  type Functions,
  type TemplateFunction,
} from './values.ts';

const onIntegers =
  (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  (a, b) =>
    fromInteger(combine(toInteger(a), toInteger(b)));

const fold = (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  variadic((first, ...others) => fromInteger([first, ...others].map(toInteger).reduce(combine)));

const foldDecimals = (combine: (a: number, b: number) => number): TemplateFunction =>
  variadic((first, ...others) => [first, ...others].map(toNumber).reduce(combine));

/** Sprig works in decimal, so that 0.1 and 0.2 make 0.3. */
const placesOf = (value: number): number => /\.(\d+)$/.exec(String(value))?.[1]?.length ?? 0;
const toPlaces = (value: number, places: number): number => Number(value.toFixed(Math.min(places, 100)));
const add = (a: number, b: number): number => toPlaces(a + b, Math.max(placesOf(a), placesOf(b)));

function divide(a: number, b: number): number {
  if (b === 0) throw new Error('division by zero');
  return Number((a / b).toPrecision(15));
}

function round(value: unknown, places: unknown, ...[threshold = 0.5]: unknown[]): number {
  const scale = 10 ** toNumber(places);
  const scaled = toNumber(value) * scale;
  return (scaled % 1 >= toNumber(threshold) ? Math.ceil(scaled) : Math.floor(scaled)) / scale;
}

function range(start: number, end: number, step: number): number[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((end - start) / step));
  checkedLength(length * ITEM_LENGTH);
  return Array.from({ length }, (_item, index) => start + index * step);
}

/** As the shell's: the end, or the start and the end, with the step between them. */
function seq(...args: unknown[]): string {
  const bounds = args.map(toNumber);
  const [start = 1, end = 0] = [bounds.length > 1 ? bounds[0] : 1, bounds.at(-1)];
  const direction = end < start ? -1 : 1;
  if (bounds.length === 0 || bounds.length > 3) return '';
  return range(start, end + direction, bounds.length === 3 ? (bounds[1] ?? 0) : direction).join(' ');
}

export const NUMBERS: Functions = {
  int: (value) => fromInteger(toInteger(value)),
  int64: (value) => fromInteger(toInteger(value)),
  atoi: onText((text) => (/^[+-]?\d+$/.test(text) ? fromInteger(BigInt(text)) : 0)),
  toDecimal: (value) => (/^[+-]?[0-7]+$/.test(show(value)) ? parseInt(show(value), 8) : 0),
  float64: toNumber,
  add: fold((a, b) => a + b),
  add1: (value) => fromInteger(toInteger(value) + 1n),
  sub: onIntegers((a, b) => a - b),
  mul: fold((a, b) => a * b),
  div: onIntegers((a, b) => a / b),
  mod: onIntegers((a, b) => a % b),
  max: fold((a, b) => (a > b ? a : b)),
  min: fold((a, b) => (a < b ? a : b)),
  addf: foldDecimals(add),
  add1f: (value) => add(toNumber(value), 1),
  subf: foldDecimals((a, b) => add(a, -b)),
  mulf: foldDecimals((a, b) => toPlaces(a * b, placesOf(a) + placesOf(b))),
  divf: foldDecimals(divide),
  maxf: foldDecimals((a, b) => Math.max(a, b)),
  minf: foldDecimals((a, b) => Math.min(a, b)),
  floor: (value) => Math.floor(toNumber(value)),
  ceil: (value) => Math.ceil(toNumber(value)),
  round: variadic(round),
  until: (count) => range(0, toNumber(count), Math.sign(toNumber(count))),
  untilStep: (start, end, step) => range(toNumber(start), toNumber(end), toNumber(step)),
  seq: variadic(seq),
};
