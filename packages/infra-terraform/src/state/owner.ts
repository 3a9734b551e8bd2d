import { lineageOf, type StateMemo } from '../api/state-memo.ts';

/** Who has a state, by the controller's record of its lineage. */
export interface Claim {
  mark: string;
  /** `namespace/name`. */
  holder: string;
  /** The holder was deleted and kept its resources. */
  released: boolean;
}

export interface Evidence {
  /** The object's own key, mark and standing. */
  key: string;
  mark: string;
  adopting: boolean;
  inherited: boolean;
  memo: StateMemo | undefined;
  /** The state as an earlier release last read it. */
  previous: { version: string } | undefined;
  state: { version: string; resources: number };
  claim: (Claim & { isHolderAlive: boolean }) | undefined;
  /** Another object that an earlier controller ran on this state. */
  rival: string | undefined;
}

export type Standing =
  | { type: 'owned' }
  /** Nothing shows who made its resources. It can be read, and compared with the module. */
  | { type: 'unproven' }
  | { type: 'taken' | 'contested'; by: string };

export function standingOf(evidence: Evidence): Standing {
  const { key, mark, adopting, state, claim, rival } = evidence;
  const ownedIf = (isProved: boolean): Standing => ({ type: isProved || state.resources === 0 ? 'owned' : 'unproven' });
  if (adopting || claim?.mark === mark) return { type: 'owned' };
  if (claim?.isHolderAlive) return { type: 'taken', by: claim.holder };
  if (claim) return ownedIf(claim.released && claim.holder === key);
  if (evidence.memo) return ownedIf(isRemembered(evidence.memo, state));
  if (!isInherited(evidence)) return ownedIf(false);
  return rival === undefined ? { type: 'owned' } : { type: 'contested', by: rival };
}

/** The first apply gives a state its lineage, which nobody recorded if that apply was cut short. */
function isRemembered(memo: StateMemo, state: Evidence['state']): boolean {
  const lineage = lineageOf(memo);
  return memo.owned && (lineage === undefined ? memo.unfinished === true : lineage === lineageOf(state));
}

function isInherited({ inherited, previous, state }: Evidence): boolean {
  return inherited && (lineageOf(previous) ?? lineageOf(state)) === lineageOf(state);
}
