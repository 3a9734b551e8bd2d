import { TimeoutError } from '../base/deadline.ts';
import { causesOf, describeError } from '../base/errors.ts';
import { apiErrorOf, isConflict } from '../client/api-error.ts';
import { READY, type Severity } from '../conditions/condition.ts';
import { ObjectGoneError } from '../patch/patcher.ts';
import { Failure, ReconcileError, Stalled, Waiting } from './errors.ts';

/** Why a run stopped short, as users will read it. */
export interface Setback {
  reason: string;
  message: string;
  severity: Severity;
  conditions: readonly string[];
  /** What was thrown. Anything but a `Waiting` or a `Stalled` is a failure that is tried again. */
  type: 'waiting' | 'stalled' | 'failed';
  error: unknown;
}

export interface Failed {
  type: 'failed';
  error: unknown;
  setback: Setback;
  /** `never` leaves the next run to a change or a resync. A number is milliseconds. */
  retry: 'backoff' | 'never' | number;
  /** The API server refuses what the run wrote, so another run on the same input would be wasted. */
  unwritable?: boolean;
}

/** How a run ended. */
export type Outcome =
  | { type: 'done'; requeueAfterMs?: number; setback?: Setback }
  | Failed
  /** It worked from a state that has since changed. Routine, and not worth a word to users. */
  | { type: 'conflict' }
  | { type: 'gone' }
  /** The process is stopping. */
  | { type: 'aborted' };

export interface Circumstances {
  signal?: AbortSignal;
  /** So many runs in a row have met a conflict that it is no race. */
  conflictLasts?: boolean;
}

const isGone = (error: unknown): boolean => causesOf(error).some((link) => link instanceof ObjectGoneError);
const isRace = (error: unknown): boolean => isConflict(error) && !(error instanceof Stalled);

/** Whether a step that catches errors must throw this one on: a stop, a conflict, or the end of the object. */
export function isHandledByRuntime(error: unknown, signal: AbortSignal): boolean {
  return signal.aborted || isRace(error) || isGone(error);
}

/** What a value thrown by a run means. */
export function outcomeOf(error: unknown, { signal, conflictLasts = false }: Circumstances = {}): Outcome {
  if (isGone(error)) return { type: 'gone' };
  const known = error instanceof ReconcileError ? error : undefined;
  const shown = { conditions: known?.conditions ?? [READY], message: describeError(error), error };
  if (error instanceof Waiting) {
    const { reason, severity, retryAfterMs } = error;
    return { type: 'done', requeueAfterMs: retryAfterMs, setback: { ...shown, type: 'waiting', reason, severity } };
  }
  if (signal?.reason instanceof TimeoutError) {
    const { message } = signal.reason;
    const setback = { ...shown, type: 'failed', reason: 'TimedOut', message, severity: 'Warning' } as const;
    return { type: 'failed', error: signal.reason, retry: 'backoff', setback };
  }
  if (signal?.aborted) return { type: 'aborted' };
  if (isRace(error) && !conflictLasts) return { type: 'conflict' };
  const reason = known?.reason ?? (isConflict(error) ? 'Conflict' : 'InternalError');
  const type = error instanceof Stalled ? 'stalled' : 'failed';
  return { type: 'failed', error, retry: retryOf(error), setback: { ...shown, type, reason, severity: 'Error' } };
}

function retryOf(error: unknown): Failed['retry'] {
  if (error instanceof Stalled) return 'never';
  return (error instanceof Failure ? error.retryAfterMs : undefined) ?? 'backoff';
}

/** The outcome of a run whose changes could then not be written. Neither error is dropped. */
export function withFlushError(outcome: Outcome, flushError: unknown, conflictLasts: boolean): Outcome {
  const flush = outcomeOf(flushError, { conflictLasts });
  if (flush.type === 'gone') return flush;
  if (flush.type === 'failed' && isUnwritable(flushError)) return unwritable(outcome, flushError);
  if (outcome.type === 'aborted' && flush.type === 'conflict') return outcome;
  if (outcome.type !== 'failed') return flush;
  // Users have yet to see the run's own failure, so it is tried again whatever it asked for.
  const error = flush.type === 'conflict' ? outcome.error : new AggregateError([outcome.error, flushError], '');
  return { ...outcome, retry: 'backoff', error };
}

/** Whether the API server refuses the content itself. It passes etcd's refusal of a large object on as a 500. */
export function isUnwritable(error: unknown): boolean {
  const refusal = apiErrorOf(error);
  if (!refusal) return false;
  return [400, 413, 422].includes(refusal.code) || /too large|larger than max/.test(refusal.message);
}

function unwritable(outcome: Outcome, cause: unknown): Failed {
  const error = new Failure('StatusNotWritten', 'The API server refused to store the result of the last run', {
    cause,
  });
  const message = describeError(error);
  const setback = {
    type: 'failed',
    reason: error.reason,
    message,
    severity: 'Error',
    conditions: [READY],
    error,
  } as const;
  const asked = outcome.type === 'done' ? outcome.requeueAfterMs : outcome.type === 'failed' && outcome.retry;
  return { type: 'failed', error, setback, retry: typeof asked === 'number' ? asked : 'backoff', unwritable: true };
}

/** A bug of ours rather than trouble outside: its stack is worth logging. */
export function programmingErrorIn(error: unknown): { stack?: string } | undefined {
  if (typeof error !== 'object' || error === null) return {};
  return causesOf(error).find((link) => link instanceof TypeError || link instanceof ReferenceError);
}
