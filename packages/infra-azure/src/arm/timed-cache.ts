import type { Clock } from '@pentad/shared-runtime/time';
import type { Arm } from './arm.ts';

/** Shares one answer from Azure among all who ask as the same principal within its lifetime. Errors are not kept. */
export class TimedCache<Value> {
  readonly #clock: Clock;
  readonly #lifetimeMs: number;
  readonly #entries = new WeakMap<Arm, Map<string, Promise<Value>>>();

  constructor(clock: Clock, lifetimeMs: number) {
    this.#clock = clock;
    this.#lifetimeMs = lifetimeMs;
  }

  obtain(arm: Arm, key: string, load: () => Promise<Value>): Promise<Value> {
    const entries = this.#entries.get(arm) ?? new Map<string, Promise<Value>>();
    this.#entries.set(arm, entries);
    const id = key.toLowerCase();
    const known = entries.get(id);
    if (known) return known;
    const loading = load();
    const drop = (): void => void entries.delete(id);
    entries.set(id, loading);
    loading.then(() => this.#clock.after(this.#lifetimeMs, drop), drop);
    return loading;
  }
}
