import { eventually, type EventuallyOptions } from '@pentad/sandbox';

/** The real core reconciles an object at most once a second, so a chain of steps takes long. */
export const PATIENCE = { timeoutMs: 120_000 };

export function patiently<T>(check: () => T | Promise<T>, options?: EventuallyOptions): Promise<Exclude<T, false>> {
  return eventually(check, { ...PATIENCE, ...options });
}
