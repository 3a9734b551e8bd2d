// What a plan means for the object: whether it waits, and what the status says about it.
import { listAddresses } from '@pentad/shared-runtime';
import { APPROVE_PLAN, REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { memoOf } from '../api/state-memo.ts';
import type { Status } from '../api/status.ts';
import type { PlanSummary } from '../protocol/messages.ts';
import { approvesAutomatically } from './approval.ts';

/** What `Ready` will say if the rest of the pass goes well. */
export interface Readiness {
  reason: string;
  message: string;
}

const UNKNOWN_OUTCOME =
  'the last apply was cut short, and may have made resources that the state lacks: import or delete those first';

const LATER_STATE =
  'the state has changed with no apply that this object knows of, as after a restore, so it may destroy newer resources';

/** Why automatic approval does not cover a plan with changes. */
export function reasonToWait(
  object: Terraform,
  { pastLimits, destroy }: PlanSummary,
  differences: string[],
): string | undefined {
  const { unfinished, formerDefaults, ahead } = memoOf(object) ?? {};
  const reasons = [
    unfinished && UNKNOWN_OUTCOME,
    ahead && destroy > 0 && LATER_STATE,
    formerDefaults &&
      differences.length > 0 &&
      `its changes may come from a new default: ${differences.join(', and ')}`,
    approvesAutomatically(object) && pastLimits,
  ];
  return reasons.filter(Boolean).join('; ') || undefined;
}

function withoutPending(plan: NonNullable<Status['plan']>): NonNullable<Status['plan']> {
  const { pending, fingerprint, leftoverApproval, held, ...rest } = plan;
  // tfctl empties the ID to ask for a new plan.
  return pending ? { ...rest, lastIssued: pending } : rest;
}

export function dropPendingPlan(status: Status): void {
  status.plan &&= withoutPending(status.plan);
}

export function changesOf({ add, change, destroy, destroyed }: PlanSummary): NonNullable<Status['plan']> {
  return { changes: { add, change, destroy }, destroyed: destroyed.length > 0 ? destroyed : undefined };
}

export function describeDestroyed({ changes, destroyed = [] }: NonNullable<Status['plan']>): string {
  const shown = destroyed.slice(0, 5);
  const more = (changes?.destroy ?? 0) - shown.length;
  return listAddresses(shown) + (more > 0 ? ` and ${more} more` : '');
}

export function approveCommand({ metadata: { namespace = '', name } }: Terraform, id: string): string {
  return `\`kubectl annotate terraform ${name} -n ${namespace} ${APPROVE_PLAN}=${id} --overwrite\``;
}

export function pendingReadiness(object: Terraform): Readiness {
  return { reason: REASON.plannedWithChanges, message: pendingMessage(object) };
}

function pendingMessage(object: Terraform): string {
  const plan = object.status?.plan ?? {};
  const { pending = '', held, changes } = plan;
  if (object.spec.planOnly) return 'Plan generated: This object is in the plan only mode.';
  if (approvesAutomatically(object)) {
    if (!held) return 'Plan generated';
    return `Plan generated: ${pending} waits for a person, because ${held}. Approve it with ${approveCommand(object, pending)}`;
  }
  return [
    `Plan generated: set approvePlan: "${pending}" to approve this plan.`,
    aboutApproval(object),
    changes?.destroy && `It destroys or replaces ${describeDestroyed(plan)}.`,
    held && `Mind that ${held}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Why what `approvePlan` says does not count. */
function aboutApproval({ spec: { approvePlan = '' }, status }: Terraform): string | undefined {
  if (approvePlan === '' || approvePlan.startsWith('replan')) return undefined;
  if (!approvePlan.startsWith('plan')) return `"${approvePlan}" is not an ID, "auto" or "disable".`;
  const isLeftover = approvePlan === status?.plan?.leftoverApproval;
  return `"${approvePlan}" ${isLeftover ? 'was set before this plan was made' : 'is not its whole ID'}, and does not approve it.`;
}
