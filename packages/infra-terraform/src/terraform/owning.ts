import {
  addFinalizer,
  beside,
  edit,
  hasFinalizer,
  isDeleting,
  keyOf,
  markOf,
  READY,
  refOf,
  Secret,
  Stalled,
  type KubeObject,
} from '@pentad/shared-runtime';
import { REASON, STATE_FINALIZER } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { lineageOf, memoOf, serialOf, setMemo, type StateMemo } from '../api/state-memo.ts';
import type { Prepared, StateSummary } from '../protocol/messages.ts';
import type { StoredClaim } from '../state/claims.ts';
import { standingOf, type Standing } from '../state/owner.ts';
import { rivalOf } from '../state/rivals.ts';
import { specifiedSecret } from '../state/secrets.ts';
import { neverApplies } from '../plans/approval.ts';
import type { Scope } from './scope.ts';

/** Works out whose the state is, and records what the object now knows of it. */
export async function takeStanding(scope: Scope, state: StateSummary, prepared: Prepared): Promise<Standing> {
  const { object, status, run, services } = scope;
  const { ownership } = run;
  const memo = memoOf(object);
  const lineage = prepared.isThrowaway ? undefined : lineageOf(state);
  const claim = lineage === undefined ? undefined : await services.claims.on(lineage);
  const standing = prepared.isThrowaway ? { type: 'owned' as const } : await judge(scope, state, claim);
  const owned = standing.type === 'owned';
  const secret = prepared.stateSecret || undefined;
  if (owned && lineage !== undefined && ownership.confirmed) {
    await services.claims.put(object, { lineage, mark: ownership.mark, released: false, secret }, claim);
    // The state is back, so a copy of it would only go out of date.
    if (!run.conditions.isTrue(READY) && state.resources > 0) await services.backups.drop(object);
  }
  const ahead = (owned && noticeOtherWriter(scope, state, prepared)) || memo?.ahead;
  ownership.adopted();
  const { version, resources } = state;
  const unfinished = prepared.restoredState ? undefined : memo?.unfinished;
  const formerDefaults = memo ? memo.formerDefaults : ownership.inherited || undefined;
  // With no memo, each of two contestants stays a rival of the other.
  const isSettled = standing.type !== 'contested';
  if (isSettled) remember(scope, { version, resources, owned, secret, unfinished, formerDefaults, ahead });
  status.state = { version, resources, owned: isSettled ? owned : undefined };
  await holdState(scope);
  return standing;
}

function remember({ object, services }: Scope, memo: StateMemo): void {
  setMemo(object, memo);
  services.latestStates.set(keyOf(object.metadata), {
    uid: object.metadata.uid,
    memo: { ...memo, unfinished: undefined },
  });
}

/** Puts back what a restore of etcd has taken from the object, so that a state that went back with it is noticed. */
export function recallLatestState({ object, services }: Scope): void {
  const latest = services.latestStates.get(keyOf(object.metadata));
  if (latest?.uid === object.metadata.uid && latest.memo.version !== memoOf(object)?.version)
    setMemo(object, latest.memo);
}

async function judge(scope: Scope, state: StateSummary, claim: StoredClaim | undefined): Promise<Standing> {
  const { object, status, run } = scope;
  const { mark, adopting, inherited } = run.ownership;
  const memo = memoOf(object);
  // An object that only ever reads must not keep the state from the one that applies.
  if (neverApplies(object) && !status.lastAppliedRevision && !memo?.owned && !adopting) return { type: 'unproven' };
  const holder = claim && claim.mark !== mark ? await run.client.find(Terraform, refOf(claim.holder)) : undefined;
  const isHolderAlive = holder !== undefined && markOf(holder) === claim?.mark;
  return standingOf({
    ...{ key: keyOf(object.metadata), mark, adopting, inherited, memo, state },
    previous: status.state,
    claim: claim && { ...claim, isHolderAlive },
    rival: inherited && !memo ? rivalOf(object, scope.services.lookups.objects.list(), state) : undefined,
  });
}

/** The status counts before the memo, which a running controller brings up to date after a restore of etcd. */
function noticeOtherWriter(scope: Scope, state: StateSummary, { restoredState, isThrowaway }: Prepared): boolean {
  const memo = memoOf(scope.object);
  if (!memo?.owned || memo.unfinished || restoredState || isThrowaway) return false;
  const known = scope.status.state ?? memo;
  if (lineageOf(known) !== lineageOf(state) || serialOf(state) <= serialOf(known)) return false;
  const change = `from serial ${serialOf(known)} to ${serialOf(state)}`;
  scope.tell('Warning', REASON.stateChanged, `The state has gone ${change} with no apply that this object knows of`);
  return true;
}

/** After an apply, which may have given the state its lineage. */
export async function recordApplied(scope: Scope, state: StateSummary): Promise<void> {
  const { object, status, run, services } = scope;
  const { version, resources } = state;
  const memo = memoOf(object);
  const lineage = lineageOf(state);
  if (lineage !== undefined && lineage !== lineageOf(memo)) {
    const claim = { lineage, mark: run.ownership.mark, released: false, secret: memo?.secret };
    if (!(await services.claims.on(lineage))) await services.claims.put(object, claim, undefined);
  }
  remember(scope, { ...(memo ?? { formerDefaults: true }), version, resources, owned: true });
  status.state = { version, resources, owned: true };
}

/** Throws unless the object may go on with this plan. One with no changes needs no proof, if no other object has one. */
export function requireOwner({ object, run: { ownership } }: Scope, standing: Standing): void {
  if (neverApplies(object)) return;
  const hasChanges = Boolean(object.status?.plan?.pending);
  if (standing.type === 'owned' && hasChanges) ownership.requireConfirmed('apply its plan');
  if (standing.type === 'owned' || (standing.type === 'unproven' && !hasChanges)) return;
  const problem = {
    unproven: 'The state holds resources that this object did not make',
    taken: 'The state belongs to another Terraform object',
    contested: 'Another Terraform object has also applied to this state',
  }[standing.type];
  // Another tenant's names are not this one's business.
  const other = 'by' in standing && refOf(standing.by);
  const name = other && other.namespace === object.metadata.namespace ? `, ${other.name}` : '';
  throw new Stalled(
    REASON.ownedElsewhere,
    `${problem}${name}, so nothing is applied: choose another state, set planOnly, or take it over with ${ownership.adoptCommand}`,
  );
}

/** Puts the finalizer on the state's Secrets. Call it only while the runner is idle. */
export async function holdState({ object, run, services: { lookups } }: Scope): Promise<void> {
  const needsHold = (secret: KubeObject): boolean => !hasFinalizer(secret, STATE_FINALIZER) && !isDeleting(secret);
  const name = memoOf(object)?.owned ? memoOf(object)?.secret : undefined;
  const justMade = name !== undefined && !lookups.data.Secret.get(beside(object, name)) ? [beside(object, name)] : [];
  for (const ref of [
    ...lookups
      .stateSecretsOf(object)
      .filter(needsHold)
      .map(({ metadata }) => metadata),
    ...justMade,
  ]) {
    // The finalizer is taken off again unless the stored object points to the Secret.
    await run.flush();
    const secret = await run.client.find(Secret, ref);
    if (!secret || !needsHold(secret)) continue;
    await edit(run.client, { kind: Secret, object: secret }, (copy) => addFinalizer(copy, STATE_FINALIZER));
  }
}

/** At the object's end: leaves the state to a namesake if it holds resources, with a copy that outlives the namespace. */
export async function releaseState(scope: Scope): Promise<void> {
  const { object, status, run, services } = scope;
  const { claims, backups, lookups } = services;
  const { mark, inherited, confirmed } = run.ownership;
  const memo = memoOf(object);
  const isOurs = memo ? memo.owned : inherited && !rivalOf(object, lookups.objects.list());
  const state = memo ?? status.state;
  const lineage = lineageOf(state);
  const claim = lineage === undefined ? undefined : await claims.on(lineage);
  if (!isOurs || !confirmed || (claim && claim.mark !== mark)) return;
  if (state?.resources === 0 && !memo?.unfinished) {
    await claims.drop(object);
    await backups.drop(object);
    return;
  }
  const [copy] = await backUpState(scope);
  if (lineage !== undefined) {
    const secret = memo ? memo.secret : specifiedSecret(object);
    await claims.put(object, { lineage, mark, released: true, secret }, claim);
  }
  const kept = copy ? `, with a copy of their state in the Secret ${copy}` : '';
  scope.tell('Warning', REASON.leftBehind, `Left ${state?.resources ?? 'its'} resource(s) in place${kept}`);
}

/** Returns the keys of the copies, which include those of Secrets that have already gone. */
export async function backUpState({ object, services: { backups, lookups } }: Scope): Promise<string[]> {
  for (const { metadata } of lookups.stateSecretsOf(object)) await backups.save(object, metadata);
  return backups.of(object);
}
