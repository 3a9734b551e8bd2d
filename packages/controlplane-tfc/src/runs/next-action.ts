import type { AutoApprove } from '@pentad/shared-runtime';
import type { Operation, RunRecord } from '../api/workspace.ts';
import type { TfeRun } from '../tfe/models.ts';
import { markerIn } from './message.ts';
import { stateOf, type Wanted } from './states.ts';
import { ageMs, type Timing } from './timing.ts';

/** In retry intervals. */
const LONGEST_RETRY = 60;

/** Who approves a plan: the service at once, the controller after the guard on destruction, or a person. */
export type Approval = 'automatic' | 'guarded' | 'person';

/** All that the next action depends on. */
export interface Situation {
  record: RunRecord;
  wanted: Wanted;
  /** The record's run, while it goes on. */
  open: TfeRun | undefined;
  autoApply: boolean;
  guard: AutoApprove | undefined;
  isProtected?: boolean;
  /** The run that a person has approved in Kubernetes. */
  approved?: string;
  refreshMs?: number;
  timing: Timing;
  now: Date;
}

export type Action =
  | { type: 'start'; operation: Operation; approval: Approval; failures?: number }
  | { type: 'follow' | 'discard' | 'confirm'; run: TfeRun }
  /** Reads what the plan destroys. `confirm` says whether it is ours to approve, if it passes the guard. */
  | { type: 'review'; run: TfeRun; confirm: boolean }
  /** The run ended badly. `Infinity` waits for a change. */
  | { type: 'backOff'; retryInMs: number }
  | { type: 'rest'; refreshInMs?: number };

export function nextAction(situation: Situation): Action {
  const { record, wanted, open, refreshMs, timing, now } = situation;
  const state = stateOf(record, wanted);
  const start = (operation: Operation, failures?: number): Action => ({
    type: 'start',
    operation,
    approval: approvalOf(situation, operation),
    failures,
  });

  // An open run blocks all later ones. One that is overtaken is discarded if it can be, and never canceled.
  if (open && state === 'Superseded') return { type: open.isDiscardable ? 'discard' : 'follow', run: open };
  if (open) {
    const isApproved = situation.approved === open.id;
    // Protection outranks an approval.
    if (isApproved && open.isConfirmable && !situation.isProtected) return { type: 'confirm', run: open };
    const confirm = isApproved || (situation.autoApply && open.mayApply && markerIn(open.message)?.isGuarded === true);
    const needsReview = open.isConfirmable && (confirm || situation.isProtected);
    return needsReview ? { type: 'review', run: open, confirm } : { type: 'follow', run: open };
  }
  if (state === 'Due') {
    // A request that made no run is made again as it was: a refresh must not turn into an apply.
    const isUnsentRefresh = record.operation === 'Refresh' && record.inputsHash === wanted.inputsHash;
    return start(isUnsentRefresh ? 'Refresh' : wanted.operation);
  }
  const idleMs = ageMs(record.runFinishedAt, now);
  if (state === 'Succeeded') {
    if (refreshMs === undefined) return { type: 'rest' };
    return idleMs < refreshMs ? { type: 'rest', refreshInMs: refreshMs - idleMs } : start('Refresh');
  }
  const { operation = 'Reconcile', failures = 0 } = record;
  if (record.refusedPlan !== undefined && !situation.isProtected) return start(operation);
  if (state === 'Stopped' && operation === 'Reconcile') return { type: 'backOff', retryInMs: Infinity };
  const retryInMs = Math.min(2 ** failures, LONGEST_RETRY) * timing.retryMs - idleMs;
  return retryInMs > 0 ? { type: 'backOff', retryInMs } : start(operation, failures + 1);
}

function approvalOf({ autoApply, guard, record }: Situation, operation: Operation): Approval {
  // A refresh changes no infrastructure, and one that waited for a person would let the kubeconfig expire.
  if (operation === 'Refresh') return 'automatic';
  if (!autoApply || (record.needsApproval && operation === 'Reconcile')) return 'person';
  return guard ? 'guarded' : 'automatic';
}
