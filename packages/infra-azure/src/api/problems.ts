import type { FieldError } from '@pentad/shared-runtime';
import { isJsonObject, isList, jsonEqual, valueAt } from '@pentad/shared-runtime/data';
import { quantityValue } from './fields.ts';

export type Problems = Generator<FieldError, void>;

export function* when(wrong: unknown, field: string, message: string): Problems {
  if (wrong) yield { field, message };
}

export function* outside(value: number | undefined, [low, high]: [number, number], field: string): Problems {
  yield* when(value !== undefined && (value < low || value > high), field, `must be from ${low} to ${high}`);
}

export function* repeats(values: readonly (string | number | undefined)[], field: string): Problems {
  const seen = new Set<unknown>();
  const repeated = values.filter((value) => value !== undefined && seen.size === seen.add(value).size);
  for (const value of new Set(repeated)) yield { field, message: `${value ?? ''} is there more than once` };
}

/** The fields for which `false` or `{}` means something else than leaving them out. */
const MEANT_WHEN_EMPTY = ['acceleratedNetworking', 'disableVMBootstrapExtension', 'ultraSSDEnabled', 'spotVMOptions'];
const QUANTITY = /^(maxPrice|cloudProviderRateLimitQPS(Write)?|cloudProviderBackoff(Exponent|Jitter))$/;

/** Go clients write an unset field as its empty value, leave out an empty one, and store 0.5 as 500m. None is a change. */
export function isSame(a: unknown, b: unknown): boolean {
  return jsonEqual(gist(a), gist(b));
}

function gist(value: unknown): unknown {
  if (isList(value)) return value.length > 0 ? value.map(gist) : undefined;
  if (!isJsonObject(value)) return value || undefined;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, fieldGist(key, child)])
    .filter(([, child]) => child !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function fieldGist(key: string, value: unknown): unknown {
  const isAmount = QUANTITY.test(key) && (typeof value === 'string' || typeof value === 'number');
  if (isAmount && Number.isFinite(quantityValue(value))) return quantityValue(value);
  return gist(value) ?? (value !== undefined && MEANT_WHEN_EMPTY.includes(key) ? 'empty' : undefined);
}

export interface Update {
  old: unknown;
  updated: unknown;
  /** The path of both, for messages. */
  at: string;
}

export function* immutable({ old, updated, at }: Update, paths: readonly string[]): Problems {
  for (const path of paths) {
    const steps = path.split('.');
    const stored = valueAt(old, steps);
    const from = typeof stored === 'string' && /^.{1,90}$/.test(stored) ? ` from "${stored}"` : '';
    yield* when(!isSame(stored, valueAt(updated, steps)), `${at}.${path}`, `cannot be changed${from}`);
  }
}

export function* immutableOnceSet(update: Update, paths: readonly string[]): Problems {
  const set = paths.filter((path) => !isSame(valueAt(update.old, path.split('.')), undefined));
  yield* immutable(update, set);
}
