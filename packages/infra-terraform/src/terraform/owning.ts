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
  type Ownership,
  type Run,
} from '@pentad/shared-runtime';
import { REASON, STATE_FINALIZER } from '../api/names.ts';
import { Terraform } from '../api/resources.ts';
import { lineageOf, memoOf } from '../api/state-memo.ts';
import { neverApplies } from '../plans/approval.ts';
import type { StateSummary } from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import type { Claims, StoredClaim } from '../state/claims.ts';
import { standingOf, type Standing } from '../state/owner.ts';
import { rivalOf } from '../state/rivals.ts';
import { specifiedSecret } from '../state/secrets.ts';
import type { Lookups } from './lookups.ts';
import type { Initialized } from './status/state.ts';

type StateServices = Pick<Services, 'claims' | 'backups' | 'lookups'>;

/** Works out whose the state is, and claims it if it is this object's. */
export async function claimState(
  run: Run<Terraform>,
  { state, isThrowaway, stateSecret: secret }: Initialized,
  { claims, backups, lookups }: StateServices,
): Promise<Standing> {
  if (isThrowaway) return { type: 'owned' };
  const { object, ownership, conditions } = run;
  const lineage = lineageOf(state);
  const claim = lineage === undefined ? undefined : await claims.on(lineage);
  const standing = await judge(run, { state, claim }, lookups);
  if (standing.type !== 'owned' || lineage === undefined || !ownership.confirmed) return standing;
  await claims.put(object, { lineage, mark: ownership.mark, released: false, secret }, claim);
  // The state is back, so a copy of it would only go out of date.
  if (!conditions.isTrue(READY) && state.resources > 0) await backups.drop(object);
  return standing;
}

async function judge(
  { object, client, ownership: { mark, adopting, inherited } }: Run<Terraform>,
  { state, claim }: { state: StateSummary; claim: StoredClaim | undefined },
  lookups: Lookups,
): Promise<Standing> {
  const { lastAppliedRevision, state: previous } = object.status ?? {};
  const memo = memoOf(object);
  // An object that only ever reads must not keep the state from the one that applies.
  if (neverApplies(object) && !lastAppliedRevision && !memo?.owned && !adopting) return { type: 'unproven' };
  const holder = claim && claim.mark !== mark ? await client.find(Terraform, refOf(claim.holder)) : undefined;
  const isHolderAlive = holder !== undefined && markOf(holder) === claim?.mark;
  return standingOf({
    ...{ key: keyOf(object.metadata), mark, adopting, inherited, memo, state, previous },
    claim: claim && { ...claim, isHolderAlive },
    rival: inherited && !memo ? rivalOf(object, lookups.objects.list(), state) : undefined,
  });
}

/** After an apply, which may have given the state its lineage. */
export async function claimNewLineage(
  object: Terraform,
  { state, mark }: { state: StateSummary; mark: string },
  claims: Claims,
): Promise<void> {
  const memo = memoOf(object);
  const lineage = lineageOf(state);
  if (lineage === undefined || lineage === lineageOf(memo) || (await claims.on(lineage))) return;
  await claims.put(object, { lineage, mark, released: false, secret: memo?.secret }, undefined);
}

/** Throws unless the object may go on with this plan. One with no changes needs no proof, if no other object has one. */
export function requireOwner(object: Terraform, standing: Standing, ownership: Ownership): void {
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
export async function holdState(run: Run<Terraform>, lookups: Lookups): Promise<void> {
  const { object } = run;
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

/**
 * At the object's end: leaves the state to a namesake if it holds resources, with a copy that outlives the namespace.
 * Returns what it has left, in words.
 */
export async function releaseState(
  object: Terraform,
  { mark, inherited, confirmed }: Ownership,
  services: StateServices,
): Promise<string | undefined> {
  const { claims, backups, lookups } = services;
  const memo = memoOf(object);
  const isOurs = memo ? memo.owned : inherited && !rivalOf(object, lookups.objects.list());
  const state = memo ?? object.status?.state;
  const lineage = lineageOf(state);
  const claim = lineage === undefined ? undefined : await claims.on(lineage);
  if (!isOurs || !confirmed || (claim && claim.mark !== mark)) return undefined;
  if (state?.resources === 0 && !memo?.unfinished) {
    await claims.drop(object);
    await backups.drop(object);
    return undefined;
  }
  const [copy] = await backUpState(object, services);
  if (lineage !== undefined) {
    const secret = memo ? memo.secret : specifiedSecret(object);
    await claims.put(object, { lineage, mark, released: true, secret }, claim);
  }
  const kept = copy ? `, with a copy of their state in the Secret ${copy}` : '';
  return `Left ${state?.resources ?? 'its'} resource(s) in place${kept}`;
}

/** Returns the keys of the copies, which include those of Secrets that have already gone. */
export async function backUpState(object: Terraform, { backups, lookups }: StateServices): Promise<string[]> {
  for (const { metadata } of lookups.stateSecretsOf(object)) await backups.save(object, metadata);
  return backups.of(object);
}
