import { isJsonObject, isList, jsonEqual, valueAt, type FieldError } from '@pentad/shared-runtime';

export type Problems = Generator<FieldError, void>;

export function* when(wrong: unknown, field: string, message: string): Problems {
  if (wrong) yield { field, message };
}

export function* outside(value: number | undefined, [low, high]: [number, number], field: string): Problems {
  yield* when(value !== undefined && (value < low || value > high), field, `must be from ${low} to ${high}`);
}

export function* repeats(values: readonly (string | number | undefined)[], field: string): Problems {
  const repeated = values.filter((value, index) => value !== undefined && values.indexOf(value) !== index);
  for (const value of new Set(repeated)) yield { field, message: `${value ?? ''} is there more than once` };
}

/** Go clients write an unset field as its empty value, or leave out an empty one. Neither is a change. */
export function isSame(a: unknown, b: unknown): boolean {
  return jsonEqual(gist(a), gist(b));
}

function gist(value: unknown): unknown {
  if (isList(value)) return value.length > 0 ? value.map(gist) : undefined;
  if (!isJsonObject(value)) return value || undefined;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, gist(child)])
    .filter(([, child]) => child !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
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
    yield* when(!isSame(valueAt(old, steps), valueAt(updated, steps)), `${at}.${path}`, 'cannot be changed');
  }
}

export function* immutableOnceSet(update: Update, paths: readonly string[]): Problems {
  const set = paths.filter((path) => !isSame(valueAt(update.old, path.split('.')), undefined));
  yield* immutable(update, set);
}
