import {
  describeError,
  isHandledByRuntime,
  isProtected,
  listAddresses,
  reasonToHold,
  type AutoApprove,
  type Run,
} from '@pentad/shared-runtime';
import type { Managed, RunRecord } from '../api/workspace.ts';
import type { TfeRun } from '../tfe/models.ts';
import type { Session } from './session.ts';

const MAX_LISTED = 20;

/** For the person who is to approve the plan. */
export async function summarizePlan({ run, tfe }: Session, { planId = '' }: TfeRun): Promise<RunRecord['plan']> {
  const counts = await tfe.planCounts(planId);
  if (!counts.destroy) return counts;
  try {
    return { ...counts, destroyed: (await tfe.destroyedAddresses(planId)).slice(0, MAX_LISTED) };
  } catch (error) {
    if (isHandledByRuntime(error, run.signal)) throw error;
    return counts;
  }
}

/** Why nothing at all may be destroyed unasked, if that is so. */
function reasonToKeepAll({ object, ownership }: Run<Managed>): string | undefined {
  if (isProtected(object)) return 'the object is protected';
  return ownership.adopting ? 'the workspace is being adopted' : undefined;
}

export function guardOf(run: Run<Managed>): AutoApprove | undefined {
  return reasonToKeepAll(run) ? { destroy: 0 } : run.object.spec.autoApprove;
}

/** Why the plan needs a person, if it does. One that cannot be read does. */
export async function reviewPlan({ run, tfe }: Session, { planId = '' }: TfeRun): Promise<string | undefined> {
  const guard = guardOf(run);
  if (!guard) return undefined;
  const count = (await tfe.planCounts(planId)).destroy ?? Infinity;
  if (count === 0 || (count <= (guard.destroy ?? Infinity) && !guard.protect?.length)) return undefined;
  try {
    const destroyed = await tfe.destroyedAddresses(planId);
    const keepAll = destroyed.length > 0 && reasonToKeepAll(run);
    return keepAll
      ? `it destroys or replaces ${listAddresses(destroyed)}, and ${keepAll}`
      : reasonToHold(guard, destroyed);
  } catch (error) {
    if (isHandledByRuntime(error, run.signal)) throw error;
    const advice = 'which takes admin access to the workspace';
    return `it destroys or replaces resources, and their addresses cannot be read, ${advice}: ${describeError(error)}`;
  }
}
