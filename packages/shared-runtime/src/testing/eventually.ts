import { pause, systemClock } from '../base/clock.ts';
import { formatDuration } from '../base/duration.ts';
import { describeError } from '../base/errors.ts';

export interface EventuallyOptions {
  /** Generous by default: it bounds a failure, and a loaded machine must never reach it. */
  timeoutMs?: number;
  /** Ends the wait after one last check, with the signal's reason. */
  signal?: AbortSignal;
  /** More to say when the time is up. */
  explain?: () => string;
}

/** Repeats `check` until it neither throws nor returns `false`, and returns what it returned. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 45_000, signal, explain }: EventuallyOptions = {},
): Promise<Exclude<T, false>> {
  const startedAt = systemClock.now();
  for (;;) {
    const isLastCheck = signal?.aborted;
    let failure: unknown = `${check.toString()} stayed false`;
    try {
      const value = await check();
      if (value !== false) return value as Exclude<T, false>;
    } catch (error) {
      failure = error;
    }
    if (isLastCheck) signal.throwIfAborted();
    if (systemClock.now() - startedAt > timeoutMs) {
      const message = `gave up after ${formatDuration(timeoutMs)}: ${describeError(failure)}\n${explain?.() ?? ''}`;
      throw new Error(message.trim(), { cause: failure });
    }
    // Many tests wait at once, and their checks would take the CPU from what they wait for.
    const waitedMs = systemClock.now() - startedAt;
    await pause(systemClock, Math.min(30 + waitedMs, 300 + waitedMs / 20, 750), signal);
  }
}
