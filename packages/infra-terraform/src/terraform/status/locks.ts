import type { Run } from '@pentad/shared-runtime';
import { REASON, STATE_LOCKED } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import type { Result, StepFailure } from '../../protocol/messages.ts';
import { inform, setCondition } from './messages.ts';

export function describeLock({ lockId, lockHolder }: StepFailure): string {
  const advice = 'If it has ended, set spec.tfstate.forceUnlock to "yes" and lockIdentifier to that ID';
  return `Terraform Locked with Lock Identifier: ${lockId}, held by ${lockHolder}. ${advice}`;
}

/** The locks that a step has broken, and the one that stopped it. */
export function recordLocks(run: Run<Terraform>, { failure, brokenLocks = [] }: Result): void {
  for (const id of brokenLocks) {
    const message = `The state lock ${id} was released`;
    setCondition(run, { type: STATE_LOCKED, status: 'False', reason: REASON.forceUnlock, message });
    inform(run, REASON.forceUnlock, message);
  }
  if (!failure?.lockId) return;
  setCondition(run, { type: STATE_LOCKED, status: 'True', reason: REASON.lockHeld, message: describeLock(failure) });
  const status = statusOf(run.object);
  const { pending, lastApplied } = status.lock ?? {};
  status.lock = {
    ...status.lock,
    pending: failure.lockId,
    lastApplied: pending && pending !== failure.lockId ? pending : lastApplied,
  };
}

/** After a plan or apply that worked. Only one that took the lock proves that no dead runner holds it. */
export function forgetLocks({ object, conditions }: Run<Terraform>, { tookLock }: { tookLock: boolean }): void {
  const status = statusOf(object);
  const deadHolders = tookLock ? undefined : status.lock?.deadHolders;
  conditions.remove(STATE_LOCKED);
  status.lock = deadHolders && { deadHolders };
}
