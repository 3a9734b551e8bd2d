import type { Terraform } from '../api/resources.ts';
import { lineageOf, memoOf, serialOf } from '../api/state-memo.ts';
import type { StateSummary } from '../protocol/messages.ts';
import { specifiedSecret } from './secrets.ts';

export interface Loss {
  /** Completes "The state …". */
  problem: string;
  /** The value of the annotation that accepts this loss and no later one. */
  token: string;
}

/** What shows that the object's state had something to lose. */
export function pastOf(object: Terraform): Loss | undefined {
  const { state, lastAppliedRevision, plan } = object.status ?? {};
  const before = memoOf(object) ?? state;
  if (hasLeftOthersState(object)) return undefined;
  if (before) {
    return before.resources > 0
      ? { problem: `held ${before.resources} resource(s)`, token: before.version }
      : undefined;
  }
  // tofu-controller kept no count.
  if (!lastAppliedRevision || plan?.isDestroyPlan) return undefined;
  return { problem: 'has been applied to', token: lastAppliedRevision };
}

/** As a refused object is told to. */
function hasLeftOthersState(object: Terraform): boolean {
  const memo = memoOf(object);
  return memo?.owned === false && memo.secret !== specifiedSecret(object);
}

/** Planning against a lost or outdated state would make resources a second time, and a deletion would leave them. */
export function lossOf(object: Terraform, state: StateSummary): Loss | undefined {
  const before = memoOf(object) ?? object.status?.state;
  const past = pastOf(object);
  if (past && (before ? state.resources === 0 : state.pristine)) {
    return { ...past, problem: `${past.problem} and now reads empty` };
  }
  if (!before || !past || lineageOf(before) !== lineageOf(state) || serialOf(state) >= serialOf(before))
    return undefined;
  const problem = `has gone back from serial ${serialOf(before)} to ${serialOf(state)}`;
  return { problem, token: before.version };
}
