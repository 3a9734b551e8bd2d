export interface Timer {
  cancel(): void;
}

/** All time in the runtime comes from here, so tests can drive it. */
export interface Clock {
  /** Monotonic milliseconds, for measuring and scheduling. */
  now(): number;
  /** Wall time, for timestamps. */
  date(): Date;
  after(delayMs: number, callback: () => void): Timer;
}

// Node fires a timer of 2^31 ms (24.8 days) or more at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => performance.now(),
  date: () => new Date(),
  after(delayMs, callback) {
    let handle: NodeJS.Timeout;
    const arm = (remainingMs: number): void => {
      handle =
        remainingMs > LONGEST_TIMER_MS
          ? setTimeout(arm, LONGEST_TIMER_MS, remainingMs - LONGEST_TIMER_MS)
          : setTimeout(callback, Math.max(0, remainingMs));
    };
    arm(delayMs);
    return { cancel: () => clearTimeout(handle) };
  },
};

/** Resolves after `delayMs`, or rejects with the signal's reason as soon as it fires. */
export async function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  await pause(clock, delayMs, signal);
  signal?.throwIfAborted();
}

/** Like `sleep`, but an abort only ends the wait early. For loops that check the signal themselves. */
export function pause(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      timer.cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = clock.after(delayMs, wake);
    signal?.addEventListener('abort', wake);
  });
}

/** A Kubernetes timestamp: UTC, whole seconds. */
export function timestamp(date: Date): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

/** A Kubernetes MicroTime. The API server refuses anything but six fractional digits. */
export function microTimestamp(date: Date): string {
  return `${date.toISOString().slice(0, 23)}000Z`;
}
