import { describeError } from '../base/errors.ts';
import type { Severity } from '../conditions/condition.ts';

export interface ReconcileErrorOptions {
  /** Its text is appended to the message. */
  cause?: unknown;
  /** The conditions that this turns False. `Ready` alone by default. */
  conditions?: readonly string[];
}

/** Ends a run early. The runtime turns it into conditions, an Event, a log record and a requeue. */
export abstract class ReconcileError extends Error {
  readonly reason: string;
  readonly conditions: readonly string[] | undefined;

  /** `reason` is one CamelCase word. `message` names the object, the cause and what to do. */
  constructor(reason: string, message: string, { cause, conditions }: ReconcileErrorOptions = {}) {
    super(message, { cause });
    this.reason = reason;
    this.conditions = conditions;
  }
}

export interface WaitingOptions extends ReconcileErrorOptions {
  /** For what no watch reports, such as an outside service. */
  retryAfterMs?: number;
  /** Anything above the default, `Info`, makes the Event a Warning. */
  severity?: Severity;
}

/** Nothing has failed, but something is not there yet. A watch, or `retryAfterMs`, brings the next run. */
export class Waiting extends ReconcileError {
  override readonly name = 'Waiting';
  readonly retryAfterMs: number | undefined;
  readonly severity: Severity;

  constructor(reason: string, message: string, options: WaitingOptions = {}) {
    super(reason, message, options);
    this.retryAfterMs = options.retryAfterMs;
    this.severity = options.severity ?? 'Info';
  }
}

export interface FailureOptions extends ReconcileErrorOptions {
  /** Replaces the queue's backoff, for work that has a retry schedule of its own. `Infinity` waits for a change. */
  retryAfterMs?: number;
}

/** Something failed that may work next time. Like every other thrown error it is counted, logged, shown and retried. */
export class Failure extends ReconcileError {
  override readonly name = 'Failure';
  readonly retryAfterMs: number | undefined;

  constructor(reason: string, message: string, options: FailureOptions = {}) {
    super(reason, message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Trying again cannot help until something changes. The next event or resync brings the next run. */
export class Stalled extends ReconcileError {
  override readonly name = 'Stalled';
}

/** Runs one step, and gives any unexplained error from it this reason and these conditions. */
export async function step<T>(
  onError: { reason: string; message?: string; conditions?: readonly string[] },
  work: () => T | Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof ReconcileError) throw cause;
    throw new Failure(onError.reason, onError.message ?? describeError(cause), {
      cause,
      conditions: onError.conditions,
    });
  }
}
