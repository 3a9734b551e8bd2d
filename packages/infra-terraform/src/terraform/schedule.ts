import { describeError, findCondition, READY, Stalled } from '@pentad/shared-runtime';
import { parseDuration } from '@pentad/shared-runtime/time';
import { APPLY, PLAN, REASON, REQUESTED_AT } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Spec } from '../api/spec.ts';
import { isBuiltBefore } from '../api/state-memo.ts';
import { isApproved, isDriftOnly } from '../plans/approval.ts';

/** What a pass depends on, as it is now. */
export interface Observed {
  revision: string;
  /** For `status.observedInputs`. */
  inputs: string;
  /** For `status.observedOutputs`. */
  outputs: string | undefined;
}

const DEFAULT_RETRY_MS = 15_000;
const DEFAULT_MAX_RETRY_MS = 86_400_000;
/** Timestamps in the status have whole seconds. */
const SHORTEST_WAIT_MS = 1000;
const CLOCK_SKEW_MS = 60_000;

/** Stalls on a duration that cannot be read, before anything has run. */
export function checkDurations(spec: Spec): void {
  const { interval, retryInterval, maxRetryInterval, tfstate, healthChecks = [] } = spec;
  const fields = [
    ...Object.entries({ interval, retryInterval, maxRetryInterval, 'tfstate.lockTimeout': tfstate?.lockTimeout }),
    ...healthChecks.map(({ timeout }, index) => [`healthChecks[${index}].timeout`, timeout] as const),
  ];
  for (const [field, text] of fields) {
    try {
      if (text !== undefined && parseDuration(text) < 0) throw new Error(`${text} is negative`);
    } catch (error) {
      throw new Stalled(REASON.invalidSpec, `spec.${field}: ${describeError(error)}`);
    }
  }
}

/** An interval of 0 means that only changes start a pass. */
export function intervalMsOf({ interval }: Spec): number | undefined {
  const intervalMs = parseDuration(interval);
  return intervalMs > 0 ? Math.max(intervalMs, SHORTEST_WAIT_MS) : undefined;
}

export function retryDelayMs({ retryInterval, retryStrategy, maxRetryInterval }: Spec, failures = 0): number {
  const baseMs = parseDuration(retryInterval ?? '0') || DEFAULT_RETRY_MS;
  const maxMs = parseDuration(maxRetryInterval ?? '0') || DEFAULT_MAX_RETRY_MS;
  return retryStrategy === 'ExponentialBackoff' ? Math.min(baseMs * 2 ** failures, maxMs) : baseMs;
}

export function areRetriesSpent({ spec, status }: Terraform): boolean {
  const limit = spec.remediation ? (spec.remediation.retries ?? 0) : -1;
  return limit >= 0 && (status?.reconciliationFailures ?? 0) >= Math.max(limit, 1);
}

/** Whether the spec, the source or an input has changed since the last pass. */
export function hasChanged({ metadata, status = {} }: Terraform, { revision, inputs }: Observed): boolean {
  return (
    metadata.generation !== status.observedGeneration ||
    revision !== status.lastAttemptedRevision ||
    inputs !== (status.observedInputs ?? inputs)
  );
}

/** Whether all that was planned has been applied, so that any change in a new plan comes from outside. */
export function isDriftCheck(object: Terraform, { revision, inputs }: Observed): boolean {
  const { metadata, spec, status = {} } = object;
  if (isDriftOnly(object)) return true;
  if (spec.disableDriftDetection || spec.destroy || spec.force || status.plan?.pending) return false;
  const isSettled =
    findCondition(status.conditions, APPLY)?.status !== 'False' &&
    findCondition(status.conditions, PLAN)?.reason !== REASON.webhookFailed;
  const isPlanned = status.lastPlannedRevision === revision && status.lastAttemptedRevision === revision;
  const generation = status.lastPlannedGeneration ?? status.observedGeneration;
  return isSettled && isPlanned && generation === metadata.generation && inputs === (status.observedInputs ?? inputs);
}

export function isRequested({ metadata, status }: Terraform): boolean {
  const requestedAt = metadata.annotations?.[REQUESTED_AT];
  return requestedAt !== undefined && requestedAt !== status?.lastHandledReconcileAt;
}

/** How long until the next pass: 0 for now, and `undefined` for when something changes. */
export function timeUntilPassMs(object: Terraform, observed: Observed, now: Date): number | undefined {
  const { spec, status = {} } = object;
  const until = (dueAt: number, longestMs: number): number => {
    const waitMs = dueAt - now.getTime();
    // A clock that was ahead has written a time that may be days away.
    return waitMs > 0 && waitMs <= longestMs + CLOCK_SKEW_MS ? waitMs : 0;
  };
  if (isRequested(object) || hasChanged(object, observed) || status.observedInputs === undefined) return 0;
  if (status.nextRetryAt)
    return until(Date.parse(status.nextRetryAt), retryDelayMs(spec, status.reconciliationFailures));
  // The first pass after an upgrade records the state's owner.
  if (isBuiltBefore(object)) return 0;
  if (observed.outputs !== status.observedOutputs) return 0;
  const ready = findCondition(status.conditions, READY);
  if (status.plan?.pending) return ready?.reason === REASON.plannedWithChanges && !isApproved(object) ? undefined : 0;
  if (ready?.status !== 'True' || !status.lastSuccessfulReconcileAt) return 0;
  const intervalMs = intervalMsOf(spec);
  return intervalMs === undefined
    ? undefined
    : until(Date.parse(status.lastSuccessfulReconcileAt) + intervalMs, intervalMs);
}
