import {
  adviseOnRights,
  describeError,
  Failure,
  isDeleting,
  isHandledByRuntime,
  READY,
  Stalled,
  Waiting,
  type Requeue,
  type Setback,
} from '@pentad/shared-runtime';
import { timestamp } from '@pentad/shared-runtime/time';
import { GLASS_MESSAGE, REASON, RECONCILING, REQUESTED_AT, STALLED } from '../api/names.ts';
import { SourceMissing } from './lookups.ts';
import { areRetriesSpent, retryDelayMs } from './schedule.ts';
import type { Scope } from './scope.ts';

export type Work = (scope: Scope) => Promise<Requeue | undefined>;

/** Runs a pass, records what it has answered, and gives a failure the object's own retry interval. */
export async function withRetrySchedule(scope: Scope, work: Work): Promise<Requeue | undefined> {
  const { run, object, status } = scope;
  // Finishing an earlier apply answers no request or edit that came after it.
  const resumed = status.applying;
  const end = (): void => {
    run.conditions.remove(RECONCILING);
    status.observedGeneration = resumed?.generation ?? object.metadata.generation;
    if (!resumed) acknowledgeRequest(scope);
  };
  try {
    const requeue = await work(scope);
    end();
    return requeue;
  } catch (error) {
    if (isHandledByRuntime(error, run.signal)) throw error;
    end();
    throw error instanceof Waiting || error instanceof Stalled ? error : scheduled(scope, error);
  }
}

export function acknowledgeRequest({ object, status }: Scope): void {
  status.lastHandledReconcileAt = object.metadata.annotations?.[REQUESTED_AT] ?? status.lastHandledReconcileAt;
}

function scheduled(scope: Scope, cause: unknown): Failure {
  const { object, status, run } = scope;
  const failures = (status.reconciliationFailures = (status.reconciliationFailures ?? 0) + 1);
  const givesUp = areRetriesSpent(object) && !isDeleting(object) && !status.applying;
  const retryAfterMs = givesUp ? Infinity : retryDelayMs(object.spec, failures);
  status.nextRetryAt = givesUp ? undefined : timestamp(new Date(run.clock.date().getTime() + retryAfterMs));
  if (givesUp) giveUp(scope);
  else run.conditions.remove(STALLED);
  const reason = cause instanceof Failure ? cause.reason : REASON.reconciliationFailed;
  // A refusal may have met the CLI, whose text has no advice yet.
  return new Failure(reason, adviseOnRights(describeError(cause)), { cause, retryAfterMs });
}

/** Says that the retries are spent, unless that has been said. */
export function giveUp(scope: Scope): void {
  const { run, status } = scope;
  const reason = REASON.retryLimitReached;
  if (run.conditions.get(STALLED)?.reason === reason) return;
  const failures = status.reconciliationFailures ?? 0;
  const message = `Stopped after ${failures} failed pass(es). A new revision, spec or input starts again`;
  scope.set(STALLED, 'True', { reason, message });
  scope.set(READY, 'False', { reason, message });
  scope.tell('Warning', reason, message);
}

/** Adds what Flux expects to the runtime's report of a setback: `Stalled`, and a notification. */
export function summarize(scope: Scope, { type, error, reason, message, severity }: Setback): void {
  const { object, status, run, services } = scope;
  run.conditions.remove(RECONCILING);
  if (type !== 'failed') delete status.nextRetryAt;
  if (type === 'stalled' || error instanceof SourceMissing) scope.set(STALLED, 'True', { reason, message });
  else if (type === 'waiting') run.conditions.remove(STALLED);
  // tofu-controller's tfctl looks for the refusal only under this status and reason.
  if (message === GLASS_MESSAGE.refused) scope.set(READY, 'Unknown', { reason: REASON.progressing, message });
  if (!run.conditions.changed(READY)) return;
  services.notifier.notify(object, { type: severity === 'Info' ? 'Normal' : 'Warning', reason, message });
}
