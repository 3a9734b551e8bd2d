import { sleep, type Clock } from './clock.ts';

export interface Rate {
  perSecond: number;
  burst: number;
}

/** A token bucket that a server's `Retry-After` can also hold shut. */
export class RateLimiter {
  readonly #clock: Clock;
  readonly #rate: Rate;
  #tokens: number;
  #refilledAt: number;
  #heldUntil = -Infinity;

  constructor(clock: Clock, rate: Rate) {
    this.#clock = clock;
    this.#rate = rate;
    this.#tokens = rate.burst;
    this.#refilledAt = clock.now();
  }

  /** How much longer the last `holdFor` lasts. */
  get heldForMs(): number {
    return Math.max(0, this.#heldUntil - this.#clock.now());
  }

  holdFor(delayMs: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, this.#clock.now() + delayMs);
  }

  /** Takes this many tokens if all are free now. */
  tryTake(count = 1): boolean {
    this.#refill();
    if (this.#tokens < count || this.heldForMs > 0) return false;
    this.#tokens -= count;
    return true;
  }

  /** Returns tokens that were taken and not used. */
  giveBack(count: number): void {
    this.#tokens += count;
  }

  /** Waits for a token. Callers are served in order, since each reserves its token before it waits. */
  async take(signal?: AbortSignal): Promise<void> {
    this.#refill();
    this.#tokens--;
    try {
      if (this.#tokens < 0) await sleep(this.#clock, (-this.#tokens / this.#rate.perSecond) * 1000, signal);
      while (this.heldForMs > 0) await sleep(this.#clock, this.heldForMs, signal);
    } catch (error) {
      this.#tokens++;
      throw error;
    }
  }

  #refill(): void {
    const now = this.#clock.now();
    const earned = ((now - this.#refilledAt) / 1000) * this.#rate.perSecond;
    this.#tokens = Math.min(this.#rate.burst, this.#tokens + earned);
    this.#refilledAt = now;
  }
}
