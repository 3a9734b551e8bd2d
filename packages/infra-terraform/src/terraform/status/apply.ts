import { annotate, Failure, type Run } from '@pentad/shared-runtime';
import { BUILT_REVISION, isMachine } from '../../api/child.ts';
import { APPLY, REASON } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import { lineageOf, updateMemo } from '../../api/state-memo.ts';
import type { Applying, HistoryEntry } from '../../api/status.ts';
import { describeDestroyed, dropPendingPlan, type Readiness } from '../../plans/status.ts';
import type { Result, StepFailure } from '../../protocol/messages.ts';
import { describeCounts } from '../../tofu/plan.ts';
import { forgetLocks } from './locks.ts';
import { inform, now, setCondition, STAGE, warn } from './messages.ts';

const MAX_HISTORY = 10;

export function recordApplying(run: Run<Terraform>, applying: Applying): void {
  statusOf(run.object).applying = applying;
  setCondition(run, { type: APPLY, status: 'Unknown', reason: REASON.progressing, message: STAGE.applying });
}

/** From here on, the state may lack what the apply makes. */
export function recordUnfinished(object: Terraform): void {
  updateMemo(object, { unfinished: makesResources(object), formerDefaults: undefined, ahead: undefined });
}

/** Its plan stays pending. */
export function recordNeverStarted({ object, conditions }: Run<Terraform>): void {
  delete statusOf(object).applying;
  updateMemo(object, { unfinished: undefined });
  conditions.remove(APPLY);
}

/** Returns what `Ready` is to say, or the failure to throw once that has been written. */
export function recordOutcome(run: Run<Terraform>, applying: Applying, result: Result): Readiness | Failure {
  recordEnd(run.object, result);
  return result.failure ? recordFailure(run, applying, result.failure) : recordSuccess(run, applying);
}

/** For an apply whose runner has ended with no result. */
export function recordLost(run: Run<Terraform>, applying: Applying, message: string): Failure {
  const failure = { reason: REASON.outcomeUnknown, message, lockId: '', lockHolder: '' };
  recordEnd(run.object, { failure });
  return recordFailure(run, applying, failure);
}

/** An apply that makes nothing can leave nothing that the state lacks. */
function makesResources({ status }: Terraform): true | undefined {
  return status?.plan?.changes?.add === 0 ? undefined : true;
}

function recordEnd(object: Terraform, { state, failure }: Result): void {
  const status = statusOf(object);
  const mayLackResources = failure?.reason === REASON.outcomeUnknown || failure?.reason === REASON.stateNotSaved;
  const isDoubtful = mayLackResources || (!state && lineageOf(status.state) === undefined);
  delete status.applying;
  updateMemo(object, { unfinished: isDoubtful && !failure?.lockId ? makesResources(object) : undefined });
  // Resources that it may have destroyed explain an empty state.
  if (!state && status.state && (status.plan?.changes?.destroy ?? 0) >= status.state.resources) {
    updateMemo(object, { resources: 0 });
    status.state.resources = 0;
  }
}

function recordFailure(run: Run<Terraform>, applying: Applying, failure: StepFailure): Failure {
  const status = statusOf(run.object);
  const isUnknown = failure.reason === REASON.outcomeUnknown;
  const message = isUnknown
    ? `The apply was cut short, and what it made may be missing from the state. ${failure.message}`
    : failure.message;
  setCondition(run, { type: APPLY, status: 'False', reason: REASON.appliedFail, message });
  if (status.plan?.isDestroyPlan) warn(run, REASON.destroyFailed, message);
  // A lock stops an apply before it has done anything, so its plan and approval still hold.
  if (!failure.lockId) {
    const entry = addToHistory(run, applying, isUnknown ? 'Unknown' : 'Failed');
    warn(run, isUnknown ? REASON.outcomeUnknown : REASON.appliedFail, `Did not finish ${entry}`);
    dropPendingPlan(status);
  }
  return new Failure(isUnknown ? REASON.applyFailed : failure.reason, message);
}

function recordSuccess(run: Run<Terraform>, applying: Applying): Readiness {
  const { object } = run;
  const status = statusOf(object);
  const { pending, lastApplied, isDestroyPlan, isDriftDetectionPlan } = status.plan ?? {};
  const message = isDestroyPlan ? 'Destroy applied successfully' : 'Applied successfully';
  const entry = addToHistory(run, applying, 'Succeeded');
  dropPendingPlan(status);
  forgetLocks(run, { tookLock: true });
  status.plan = { ...status.plan, lastApplied: pending ?? lastApplied };
  status.lastAppliedRevision = applying.revision;
  // With the apply's end, so that no restart leaves a running machine open to the next commit.
  if (isMachine(object) && !isDestroyPlan) annotate(object, BUILT_REVISION, applying.revision);
  if (isDriftDetectionPlan) status.lastAppliedByDriftDetectionAt = now(run);
  setCondition(run, { type: APPLY, status: 'True', reason: REASON.applied, message });
  inform(run, isDestroyPlan ? REASON.destroyed : REASON.applied, `${message}: ${entry}`);
  return { reason: REASON.applied, message: `${message}: ${applying.revision}` };
}

/** Returns the entry in words. */
function addToHistory(run: Run<Terraform>, { revision, approval }: Applying, result: HistoryEntry['result']): string {
  const status = statusOf(run.object);
  const plan = status.plan ?? {};
  const { pending, changes, destroyed } = plan;
  const entry = { at: now(run), revision, plan: pending, approval, result, changes, destroyed };
  status.history = [entry, ...(status.history ?? [])].slice(0, MAX_HISTORY);
  return [
    `${pending ?? 'the destroy'} at ${revision}${approval ? `, approved by ${approval}` : ''}`,
    changes && describeCounts(changes),
    destroyed && `To destroy or replace: ${describeDestroyed(plan)}`,
  ]
    .filter(Boolean)
    .join('. ');
}
