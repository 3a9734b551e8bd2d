import { backoffDelay, type Backoff } from '../base/backoff.ts';
import type { Clock, Timer } from '../base/clock.ts';

/** `low` is for the first list and for resyncs, `normal` for real changes. */
export type Priority = 'low' | 'normal';

export interface WorkItem {
  key: string;
  priority: Priority;
  /** How long the key was due before it was taken. */
  waitedMs: number;
}

export interface WorkQueueOptions {
  clock: Clock;
  backoff?: Backoff;
  /** Called whenever there is a new key to take. */
  onDue?: () => void;
}

interface Entry {
  priority: Priority;
  dueAt: number;
  /** Set until the entry is due. */
  timer?: Timer;
}

const DEFAULT_BACKOFF: Backoff = { baseMs: 5, maxMs: 1_000_000 };
const MAX_NORMAL_STREAK = 9;

/** Keys waiting for a run. A key waits at most once, and is never handed out while it runs. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #waiting = new Map<string, Entry>();
  /** Sets keep their order, so each is first in, first out. */
  readonly #due: Record<Priority, Set<string>> = { low: new Set(), normal: new Set() };
  readonly #running = new Set<string>();
  readonly #failures = new Map<string, number>();
  #normalStreak = 0;
  #closed = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  /** Adding a key that already waits keeps the earlier due time and the higher priority. */
  add(key: string, { priority = 'normal', afterMs = 0 }: { priority?: Priority; afterMs?: number } = {}): void {
    // `Infinity` is never due, and `NaN` must not mean "now", which would be a hot loop.
    if (this.#closed || !(afterMs < Infinity)) return;
    const { clock } = this.#options;
    const entry = this.#waiting.get(key) ?? { priority, dueAt: Infinity };
    this.#waiting.set(key, entry);
    if (priority === 'normal' && entry.priority === 'low') {
      entry.priority = priority;
      if (this.#due.low.delete(key)) this.#due.normal.add(key);
    }
    const dueAt = clock.now() + Math.max(0, afterMs);
    if (dueAt >= entry.dueAt) return;
    entry.dueAt = dueAt;
    entry.timer?.cancel();
    const fire = (): void => {
      entry.timer = undefined;
      this.#offer(key);
    };
    if (afterMs > 0) entry.timer = clock.after(afterMs, fire);
    else fire();
  }

  /** Adds the key after a delay that doubles with each failure since the last `resetFailures`. */
  retry(key: string, priority: Priority): void {
    const { backoff = DEFAULT_BACKOFF } = this.#options;
    const failures = this.failures(key);
    this.#failures.set(key, failures + 1);
    this.add(key, { priority, afterMs: backoffDelay(backoff, failures) });
  }

  failures(key: string): number {
    return this.#failures.get(key) ?? 0;
  }

  resetFailures(key: string): void {
    this.#failures.delete(key);
  }

  /** Drops the failure count and any timer. A key that is already due stays: its object may be back. */
  forget(key: string): void {
    this.resetFailures(key);
    const timer = this.#waiting.get(key)?.timer;
    timer?.cancel();
    if (timer) this.#waiting.delete(key);
  }

  /** The next due key, now locked until `done`. At least one in ten is a low one, so that those never starve. */
  take(accepts: (key: string) => boolean = () => true): WorkItem | undefined {
    const [low, normal] = [this.#due.low, this.#due.normal].map((keys) => keys.values().find(accepts));
    const priority =
      normal === undefined || (low !== undefined && this.#normalStreak >= MAX_NORMAL_STREAK) ? 'low' : 'normal';
    const key = priority === 'low' ? low : normal;
    if (key === undefined) return undefined;
    this.#normalStreak = priority === 'normal' && low !== undefined ? this.#normalStreak + 1 : 0;
    const now = this.#options.clock.now();
    const waitedMs = Math.max(0, now - (this.#waiting.get(key)?.dueAt ?? now));
    this.#due[priority].delete(key);
    this.#waiting.delete(key);
    this.#running.add(key);
    return { key, priority, waitedMs };
  }

  done(key: string): void {
    this.#running.delete(key);
    this.#offer(key);
  }

  depth(priority: Priority): number {
    return this.#due[priority].size;
  }

  /** Drops every waiting key and timer, and takes no more. */
  close(): void {
    this.#closed = true;
    for (const { timer } of this.#waiting.values()) timer?.cancel();
    for (const collection of [this.#waiting, this.#due.low, this.#due.normal]) collection.clear();
  }

  #offer(key: string): void {
    const entry = this.#waiting.get(key);
    if (!entry || entry.timer || this.#running.has(key) || this.#due[entry.priority].has(key)) return;
    this.#due[entry.priority].add(key);
    this.#options.onDue?.();
  }
}
