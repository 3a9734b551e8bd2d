// How a pass begins and ends.
import {
  adviseOnRights,
  describeError,
  Failure,
  isDeleting,
  READY,
  type Run,
  type Setback,
} from '@pentad/shared-runtime';
import { timestamp } from '@pentad/shared-runtime/time';
import { GLASS_MESSAGE, INVENTORY, REASON, RECONCILING, REQUESTED_AT, STALLED } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import type { Applying } from '../../api/status.ts';
import type { Readiness } from '../../plans/status.ts';
import { SourceMissing } from '../lookups.ts';
import { areRetriesSpent, retryDelayMs, type Observed } from '../schedule.ts';
import { now, setCondition, warn } from './messages.ts';

export function recordAttempt({ object, conditions }: Run<Terraform>, { revision, inputs, outputs }: Observed): void {
  const status = statusOf(object);
  status.lastAttemptedRevision = revision;
  status.observedInputs = inputs;
  status.observedOutputs = outputs;
  delete status.nextRetryAt;
  conditions.remove(STALLED);
}

/** Finishing an earlier apply answers no request or edit that came after it. */
export function recordAnswered({ object, conditions }: Run<Terraform>, resumed: Applying | undefined): void {
  conditions.remove(RECONCILING);
  statusOf(object).observedGeneration = resumed?.generation ?? object.metadata.generation;
  if (!resumed) acknowledgeRequest(object);
}

export function acknowledgeRequest(object: Terraform): void {
  const status = statusOf(object);
  status.lastHandledReconcileAt = object.metadata.annotations?.[REQUESTED_AT] ?? status.lastHandledReconcileAt;
}

export function recordReady(run: Run<Terraform>, { reason, message }: Readiness): void {
  const omission = run.conditions.get(INVENTORY);
  const whole = omission ? `${message}. ${omission.message ?? ''}` : message;
  recordSuccess(run);
  setCondition(run, { type: READY, status: 'True', reason, message: whole });
}

export function recordPlanWaits(run: Run<Terraform>, readiness: Readiness): void {
  recordSuccess(run);
  setCondition(run, { type: READY, status: 'Unknown', ...readiness });
}

function recordSuccess(run: Run<Terraform>): void {
  statusOf(run.object).lastSuccessfulReconcileAt = now(run);
  forgetFailures(run.object);
}

export function forgetFailures(object: Terraform): void {
  delete statusOf(object).reconciliationFailures;
}

/** Returns the failure to throw, which has the object's own retry interval. */
export function recordFailedPass(run: Run<Terraform>, cause: unknown): Failure {
  const { object, conditions, clock } = run;
  const status = statusOf(object);
  const failures = (status.reconciliationFailures = (status.reconciliationFailures ?? 0) + 1);
  const givesUp = areRetriesSpent(object) && !isDeleting(object) && !status.applying;
  const retryAfterMs = givesUp ? Infinity : retryDelayMs(object.spec, failures);
  status.nextRetryAt = givesUp ? undefined : timestamp(new Date(clock.date().getTime() + retryAfterMs));
  if (givesUp) recordRetriesSpent(run);
  else conditions.remove(STALLED);
  const reason = cause instanceof Failure ? cause.reason : REASON.reconciliationFailed;
  // A refusal may have met the CLI, whose text has no advice yet.
  return new Failure(reason, adviseOnRights(describeError(cause)), { cause, retryAfterMs });
}

/** Says so only once. */
export function recordRetriesSpent(run: Run<Terraform>): void {
  const reason = REASON.retryLimitReached;
  if (run.conditions.get(STALLED)?.reason === reason) return;
  const failures = run.object.status?.reconciliationFailures ?? 0;
  const message = `Stopped after ${failures} failed pass(es). A new revision, spec or input starts again`;
  setCondition(run, { type: STALLED, status: 'True', reason, message });
  setCondition(run, { type: READY, status: 'False', reason, message });
  warn(run, reason, message);
}

/** Adds what Flux expects to the runtime's report. */
export function recordSetback(run: Run<Terraform>, { type, error, reason, message }: Setback): void {
  run.conditions.remove(RECONCILING);
  if (type !== 'failed') delete statusOf(run.object).nextRetryAt;
  const isStalled = type === 'stalled' || error instanceof SourceMissing;
  if (isStalled) setCondition(run, { type: STALLED, status: 'True', reason, message });
  else if (type === 'waiting') run.conditions.remove(STALLED);
  // tofu-controller's tfctl looks for the refusal only under this status and reason.
  if (message === GLASS_MESSAGE.refused) {
    setCondition(run, { type: READY, status: 'Unknown', reason: REASON.progressing, message });
  }
}
