import type { Clock } from './clock.ts';
import { formatDuration } from './duration.ts';

export class TimeoutError extends Error {
  override readonly name = 'TimeoutError';
}

export interface Deadline extends Disposable {
  readonly signal: AbortSignal;
}

export interface DeadlineOptions {
  /** `undefined` means no limit. */
  timeoutMs: number | undefined;
  /** What is timed, for the error: "the request". */
  subject: string;
  parent?: AbortSignal;
}

/** A signal that fires with its parent or when the time is up. Dispose of it to release the timer. */
export function deadline(clock: Clock, { timeoutMs, subject, parent }: DeadlineOptions): Deadline {
  const controller = new AbortController();
  const follow = (): void => controller.abort(parent?.reason);
  if (parent?.aborted) follow();
  else parent?.addEventListener('abort', follow);
  const timer =
    timeoutMs === undefined
      ? undefined
      : clock.after(timeoutMs, () => {
          controller.abort(new TimeoutError(`${subject} did not finish within ${formatDuration(timeoutMs)}`));
        });
  return {
    signal: controller.signal,
    [Symbol.dispose]() {
      timer?.cancel();
      parent?.removeEventListener('abort', follow);
    },
  };
}

/** Settles like `work`, unless the signal fires first. The work itself goes on. */
export async function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  const abort = (): void => aborted.reject(signal.reason);
  if (signal.aborted) abort();
  else signal.addEventListener('abort', abort);
  try {
    return await Promise.race([aborted.promise, work]);
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(), { once: true }));
}
