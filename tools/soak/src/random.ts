import { createHash } from 'node:crypto';

/** Choices that follow from a seed. Timing does not, so a seed repeats a soak's actions but not every race. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** From 0 up to, but not including, `limit`. */
  below(limit: number): number {
    return createHash('sha256').update(`${this.#seed} ${this.#draws++}`).digest().readUInt32BE() % limit;
  }

  pick<T>(items: readonly T[]): T {
    if (items.length === 0) throw new RangeError('there is nothing to pick from');
    return items[this.below(items.length)] as T;
  }
}
