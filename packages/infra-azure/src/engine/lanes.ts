import { KeyedLock, type Clock } from '@pentad/shared-runtime/time';

interface Lane {
  holder: string;
  until: number;
  /** By the object that waits. */
  waiting: Map<string, () => void>;
}

/** Covers a holder that never comes back, because its object was paused or taken away. */
const GRACE_MS = 45_000;

/**
 * One write at a time for each virtual network and load balancer, among all objects. Unlike a lock, a lane is held
 * from one run to the next, for as long as the operation takes, and nobody waits for it inside a run.
 */
export class Lanes {
  /** For what is read and written within one run. */
  readonly lock = new KeyedLock();
  readonly #clock: Clock;
  readonly #lanes = new Map<string, Lane>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Takes or keeps the lane, if it is to be had. `forMs` is when the holder will look again. */
  enter(id: string, holder: string, forMs = 0): boolean {
    const now = this.#clock.now();
    const lane = this.#lanes.get(id.toLowerCase());
    if (lane && lane.holder !== holder && lane.until > now) return false;
    const waiting = lane?.waiting ?? new Map<string, () => void>();
    this.#lanes.set(id.toLowerCase(), { holder, until: now + forMs + GRACE_MS, waiting });
    return true;
  }

  whenFree(id: string, waiter: string, wake: () => void): void {
    this.#lanes.get(id.toLowerCase())?.waiting.set(waiter, wake);
  }

  leave(id: string, holder: string): void {
    const lane = this.#lanes.get(id.toLowerCase());
    if (lane?.holder !== holder) return;
    this.#lanes.delete(id.toLowerCase());
    for (const wake of lane.waiting.values()) wake();
  }
}
