import { formatPath } from '@pentad/shared-runtime/data';

/** A refusal of user input. The message names places and never values, so it is safe to show in a condition. */
export class TalosError extends Error {
  override readonly name = 'TalosError';
}

export type Path = readonly (string | number)[];

const LONGEST_NAME = 120;

/** Names and paths come from users, and must not flood a condition or break its line. */
export function shorten(name: string): string {
  const line = name.slice(0, LONGEST_NAME).replace(/\p{Cc}/gu, '?');
  return name.length > LONGEST_NAME ? `${line}…` : line;
}

export function describeAt(path: Path, problem: string): string {
  return path.length === 0 ? problem : `${shorten(formatPath(path))}: ${problem}`;
}

/** A refusal that knows its place in a document. */
export class FieldError extends TalosError {
  readonly path: Path;

  constructor(path: Path, problem: string) {
    super(describeAt(path, problem));
    this.path = path;
  }
}

export function refuse(path: Path, problem: string): never {
  throw new FieldError(path, problem);
}

/** Runs `action`, and starts any refusal from it with `label`. */
export function within<T>(label: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof TalosError ? new TalosError(`${label}: ${error.message}`) : error;
  }
}

/** Runs `action`, and answers `undefined` in place of a refusal. */
export function unlessRefused<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof TalosError) return undefined;
    throw error;
  }
}
