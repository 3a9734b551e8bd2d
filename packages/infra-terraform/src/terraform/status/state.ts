// What the object knows of its state: in `status.state`, and in the memo, which outlasts a restore.
import type { Run } from '@pentad/shared-runtime';
import { REASON } from '../../api/names.ts';
import { statusOf, type Terraform } from '../../api/resources.ts';
import { lineageOf, memoOf, serialOf, setMemo } from '../../api/state-memo.ts';
import { dropPendingPlan } from '../../plans/status.ts';
import type { Prepared, StateSummary } from '../../protocol/messages.ts';
import type { Standing } from '../../state/owner.ts';
import { warn } from './messages.ts';

/** What a runner has found once it is initialized. */
export interface Initialized extends Prepared {
  state: StateSummary;
}

/** The CLI applies a plan only to the very state that it was made from. */
export function dropOutdatedPlan(object: Terraform, { version }: StateSummary): void {
  const status = statusOf(object);
  if (status.plan?.pending && version !== (status.state?.version ?? version)) dropPendingPlan(status);
}

export function recordStanding(run: Run<Terraform>, initialized: Initialized, standing: Standing): void {
  const { object, ownership } = run;
  const { version, resources } = initialized.state;
  const memo = memoOf(object);
  const owned = standing.type === 'owned';
  const foreignChange = owned ? foreignChangeOf(object, initialized) : undefined;
  if (foreignChange) {
    warn(run, REASON.stateChanged, `The state has gone ${foreignChange} with no apply that this object knows of`);
  }
  ownership.adopted();
  // With no memo, each of two contestants stays a rival of the other.
  const isSettled = standing.type !== 'contested';
  statusOf(object).state = { version, resources, owned: isSettled ? owned : undefined };
  if (!isSettled) return;
  setMemo(object, {
    version,
    resources,
    owned,
    secret: initialized.stateSecret || undefined,
    unfinished: initialized.restoredState ? undefined : memo?.unfinished,
    formerDefaults: memo ? memo.formerDefaults : ownership.inherited || undefined,
    ahead: foreignChange ? true : memo?.ahead,
  });
}

/** The status counts before the memo, which a running controller brings up to date after a restore of etcd. */
function foreignChangeOf(object: Terraform, { state, restoredState, isThrowaway }: Initialized): string | undefined {
  const memo = memoOf(object);
  if (!memo?.owned || memo.unfinished || restoredState || isThrowaway) return undefined;
  const known = object.status?.state ?? memo;
  if (lineageOf(known) !== lineageOf(state) || serialOf(state) <= serialOf(known)) return undefined;
  return `from serial ${serialOf(known)} to ${serialOf(state)}`;
}

export function recordAppliedState(object: Terraform, { version, resources }: StateSummary): void {
  setMemo(object, { ...(memoOf(object) ?? { formerDefaults: true }), version, resources, owned: true });
  statusOf(object).state = { version, resources, owned: true };
}
