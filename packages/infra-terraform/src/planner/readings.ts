import { MIB } from '@pentad/shared-runtime/data';
import type { Clock } from '@pentad/shared-runtime/time';

/** Anyone who may comment on a pull request decides how large a reading is. */
const MAX_KEPT_LENGTH = 16 * MIB;

interface Reading {
  until: number;
  value: Promise<unknown>;
  /** Of its JSON, once it has arrived. */
  length: number;
}

/** What the planner has lately read from all Git hosts. Past a limit of size, the oldest readings go. */
export class Readings {
  readonly #clock: Clock;
  readonly #pollMs: number;
  readonly #kept = new Map<string, Reading>();

  constructor(clock: Clock, pollMs: number) {
    this.#clock = clock;
    this.#pollMs = pollMs;
  }

  /** A failure is shared too, but only for one poll. */
  obtain<T>(key: string, polls: number, read: () => Promise<T>): Promise<T> {
    const now = this.#clock.now();
    const known = this.#kept.get(key);
    if (known && known.until > now) return known.value as Promise<T>;
    const value = read();
    const reading = { until: now + polls * this.#pollMs, value, length: 0 };
    this.#kept.delete(key);
    this.#kept.set(key, reading);
    value.then(
      (result) => {
        reading.length = JSON.stringify([result]).length;
        this.#trim();
      },
      () => (reading.until = now + this.#pollMs),
    );
    return value;
  }

  forget(key: string): void {
    this.#kept.delete(key);
  }

  #trim(): void {
    const now = this.#clock.now();
    let room = MAX_KEPT_LENGTH;
    for (const [key, { until, length }] of [...this.#kept].reverse()) {
      if (until <= now || length > room) this.#kept.delete(key);
      else room -= length;
    }
  }
}
