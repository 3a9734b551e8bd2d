import { Waiting, type Run } from '@pentad/shared-runtime';
import { isPinned } from '../../api/child.ts';
import { APPLY, PLAN, REASON } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import { approvesAutomatically, isDriftOnly } from '../../plans/approval.ts';
import { changesOf, pendingReadiness, type Readiness } from '../../plans/status.ts';
import type { PlanSummary } from '../../protocol/messages.ts';
import { intervalMsOf, retryDelayMs } from '../schedule.ts';
import { inform, now, setCondition, warn } from './messages.ts';

/** A plan that is in its Secret, and that the runner has loaded. */
export interface StoredPlan {
  revision: string;
  summary: PlanSummary;
  fingerprint: string;
  /** Why automatic approval does not cover it. */
  held: string | undefined;
  leftoverApproval: string | undefined;
}

export interface NewPlan extends StoredPlan {
  id: string;
  destroy: boolean;
  drift: boolean;
}

/** For the pending plan, which still holds. */
export function recordKeptPlan(object: Terraform, kept: StoredPlan): Readiness {
  const { revision, summary, fingerprint, held, leftoverApproval } = kept;
  const status = statusOf(object);
  status.plan = { ...status.plan, ...changesOf(summary), fingerprint, held, leftoverApproval };
  status.lastPlannedRevision = revision;
  status.lastPlannedGeneration = object.metadata.generation;
  return pendingReadiness(object);
}

export function recordNewPlan(run: Run<Terraform>, plan: NewPlan): Readiness {
  const { id, revision, summary, fingerprint, held, leftoverApproval } = plan;
  const status = statusOf(run.object);
  status.plan = {
    ...status.plan,
    ...changesOf(summary),
    isDestroyPlan: plan.destroy,
    isDriftDetectionPlan: plan.drift,
    ...(summary.hasChanges && { pending: id, lastIssued: id, fingerprint, held, leftoverApproval }),
  };
  status.lastPlanAt = now(run);
  status.lastPlannedRevision = revision;
  status.lastPlannedGeneration = run.object.metadata.generation;
  return summary.hasChanges ? announceChanges(run, plan) : announceNoChanges(run, revision);
}

function announceChanges(run: Run<Terraform>, { summary, held }: NewPlan): Readiness {
  const readiness = pendingReadiness(run.object);
  const message = `${readiness.message}\n${summary.outline}`;
  setCondition(run, { type: PLAN, status: 'True', reason: readiness.reason, message: 'Plan generated' });
  if (!approvesAutomatically(run.object)) inform(run, REASON.planSucceeded, message);
  else if (held) warn(run, REASON.approvalNeeded, message);
  return readiness;
}

function announceNoChanges(run: Run<Terraform>, revision: string): Readiness {
  const message = run.object.spec.destroy ? 'No objects need to be destroyed' : 'Plan no changes';
  setCondition(run, { type: PLAN, status: 'False', reason: REASON.plannedNoChanges, message });
  if (!run.conditions.isTrue(APPLY)) run.conditions.remove(APPLY);
  return { reason: REASON.plannedNoChanges, message: `${message}: ${revision}` };
}

/** A deletion's plan is applied at once, so it gets no ID. */
export function recordDestroyPlan(object: Terraform, summary: PlanSummary): void {
  const status = statusOf(object);
  status.plan = { ...status.plan, ...changesOf(summary), isDestroyPlan: true, isDriftDetectionPlan: false };
}

export function recordNoDrift(object: Terraform, revision: string): Readiness {
  statusOf(object).lastPlannedRevision = revision;
  return { reason: REASON.noDrift, message: `No drift: ${revision}` };
}

/** Throws for an object that does not repair drift. */
export function recordDrift(run: Run<Terraform>, { outline, vanished }: PlanSummary): void {
  const { object } = run;
  statusOf(object).lastDriftDetectedAt = now(run);
  if (isPinned(object)) {
    const isGone = vanished.length > 0;
    const message = isGone
      ? `${vanished.join(', ')} no longer exists, and is not made again: delete the Machine to have it replaced`
      : `A machine is never changed: undo this by hand, or delete the Machine to have it replaced\n${outline}`;
    const options = { severity: 'Warning', retryAfterMs: intervalMsOf(object.spec) } as const;
    throw new Waiting(isGone ? REASON.machineVanished : REASON.driftDetected, message, options);
  }
  if (isDriftOnly(object)) {
    throw new Waiting(REASON.driftDetected, outline, { severity: 'Warning', retryAfterMs: retryDelayMs(object.spec) });
  }
  warn(run, REASON.driftDetected, outline);
}
