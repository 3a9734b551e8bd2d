import { beside, isDeleting, isOwnedBy, Secret, Waiting, type Run } from '@pentad/shared-runtime';
import { ACCEPT_EMPTY_STATE, OUTPUTS_OF, REASON } from '../api/names.ts';
import { outputsSecretOf } from '../api/references.ts';
import type { Terraform } from '../api/resources.ts';
import { memoOf, setMemo } from '../api/state-memo.ts';
import type { StateSummary } from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import { lossOf, pastOf, type Loss } from '../state/loss.ts';
import { specifiedSecret } from '../state/secrets.ts';
import { inputsLocation, moduleLocation, planLocation } from '../storage/locations.ts';
import type { Lookups } from './lookups.ts';
import { retryDelayMs } from './schedule.ts';
import { inform } from './status/messages.ts';

/**
 * Waits for the state's Secret, where anything shows that there was one. It comes before init, which would make an
 * empty state that a restore could not replace. Returns whether the Secret exists.
 */
export async function awaitStateSecret(run: Run<Terraform>, services: Services): Promise<boolean> {
  const { object } = run;
  const { lookups, backups } = services;
  // So that a state that went back with etcd is noticed.
  const lostMemo = services.latestStates.lostMemoOf(object);
  if (lostMemo) setMemo(object, lostMemo);
  const memo = memoOf(object);
  const claims = memo ? [] : await services.claims.of(object);
  const isSuccessor = claims.some(({ released }) => released);
  if ((isSuccessor || run.ownership.adopting || isDeleting(object)) && (await backups.restore(object))) {
    inform(run, REASON.stateRestored, `The state was put back from the namespace ${backups.namespace}`);
  }
  const name = services.localBackend && !object.spec.backendConfig ? undefined : specifiedSecret(object);
  if (name === undefined) return false;
  const ref = beside(object, name);
  if (lookups.data.Secret.get(ref) ?? (await run.client.find(Secret, ref))) return true;

  const isClaimed = claims.some(({ secret }) => secret === name);
  const wasBuilt = !memo && !object.status?.state && (isClaimed || hasTraces(object, lookups));
  const past = pastOf(object) ?? (wasBuilt ? { problem: 'was in use before', token: object.metadata.uid } : undefined);
  if (!past || isAccepted(object, past)) return false;
  // The runner can move a rescued state into a new backend.
  if (lookups.stateSecretsOf(object).some(({ metadata }) => metadata.name.startsWith('tfrescue-'))) return false;
  const [copy] = await backups.of(object);
  const advice = copy && `A copy is in the Secret ${copy}, which ${run.ownership.adoptCommand} puts back. `;
  throw stop(object, { ...past, problem: `${past.problem}, and its Secret ${name} is missing` }, advice);
}

export function refuseLostState(object: Terraform, state: StateSummary): void {
  const loss = lossOf(object, state);
  if (loss && !isAccepted(object, loss)) throw stop(object, loss);
}

/** A deletion removes these, so they have come from a backup. */
function hasTraces(object: Terraform, lookups: Lookups): boolean {
  const outputsRef = outputsSecretOf(object);
  const outputs = outputsRef && lookups.data.Secret.get(outputsRef);
  const kept = [planLocation(object, 'binary'), inputsLocation(object), moduleLocation(object)];
  return [
    ...kept.map((location) => lookups.data.Secret.get(location)),
    outputs?.metadata.annotations?.[OUTPUTS_OF] === object.metadata.name ? outputs : undefined,
  ].some((secret) => secret && !isDeleting(secret) && !isOwnedBy(secret, object));
}

function isAccepted(object: Terraform, { token }: Loss): boolean {
  return object.metadata.annotations?.[ACCEPT_EMPTY_STATE] === token;
}

function stop(object: Terraform, { problem, token }: Loss, advice = ''): Waiting {
  return new Waiting(
    REASON.stateEmptied,
    `The state ${problem}, so nothing runs. ${advice}Restore it, or undo the change of backend or workspace. ` +
      `To go on from the state as it is, annotate this object with ${ACCEPT_EMPTY_STATE}=${token}`,
    { severity: 'Error', retryAfterMs: retryDelayMs(object.spec) },
  );
}
