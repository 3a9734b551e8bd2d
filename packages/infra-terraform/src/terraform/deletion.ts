import {
  annotate,
  edit,
  Failure,
  isOwnedBy,
  keyOf,
  Secret,
  Waiting,
  type Client,
  type KubeObject,
  type Requeue,
  type Run,
} from '@pentad/shared-runtime';
import { formerKeys } from '../api/keys.ts';
import { APPLY, OUTPUTS_OF, REASON } from '../api/names.ts';
import { outputsSecretOf } from '../api/references.ts';
import type { Terraform } from '../api/resources.ts';
import { RunnerLost } from '../pods/runners.ts';
import type { Services } from '../services.ts';
import { clear, objectsAt } from '../storage/document.ts';
import { inputsLocation, moduleLocation, PLAN_FORMATS, planFilesLocation, planLocation } from '../storage/locations.ts';
import { reattach, resume } from './applying.ts';
import { blockingDependants, syncDependantFinalizers } from './dependencies.ts';
import { destroyIfOwned } from './destroying.ts';
import type { Lookups } from './lookups.ts';
import { releaseState } from './owning.ts';
import { reopenSession } from './runner-session.ts';
import { warn } from './status/messages.ts';

/** Returns nothing once the object may go. */
export async function finalize(run: Run<Terraform>, services: Services): Promise<Requeue | undefined> {
  const { object, client } = run;
  const { health, lookups, runners } = services;
  health.cancel(object.metadata);
  await awaitApply(run, services);
  syncDependantFinalizers(object, lookups);
  requireNoDependants(object, lookups);
  const requeue = object.spec.destroyResourcesOnDeletion ? await destroyIfOwned(run, services) : undefined;
  if (requeue) return requeue;
  await requireStateSaved(run, services);
  const left = await releaseState(object, run.ownership, services);
  if (left) warn(run, REASON.leftBehind, left);
  await runners.remove(run);
  await removeOutputs(object, client);
  await removeSecrets(object, client);
  return undefined;
}

/** The object's end would end its runner too. Without a destroy to follow, the apply may fail, but must have ended. */
async function awaitApply(run: Run<Terraform>, services: Services): Promise<void> {
  const { object } = run;
  const applying = object.status?.applying;
  if (!applying) return;
  try {
    await using session = await reattach(run, applying, services);
    await resume(run, { session, applying }, services);
  } catch (error) {
    const hasEnded = error instanceof Failure && object.status?.applying === undefined;
    if (!hasEnded || object.spec.destroyResourcesOnDeletion) throw error;
    run.log.warn({ error }, 'the last apply did not end well');
  }
}

function requireNoDependants(object: Terraform, lookups: Lookups): void {
  const names = blockingDependants(object, lookups).map(({ metadata }) =>
    metadata.namespace === object.metadata.namespace ? metadata.name : keyOf(metadata),
  );
  if (names.length === 0) return;
  const message = `Deletion in progress, but blocked. Please delete ${names.sort().join(', ')} to resume ...`;
  throw new Waiting(REASON.deletionBlocked, message);
}

/** After a failed apply, the runner's disk may hold the only copy of the state. */
async function requireStateSaved(run: Run<Terraform>, services: Pick<Services, 'runners' | 'edits'>): Promise<void> {
  const uid = services.runners.uidOf(run.object);
  if (uid === undefined || run.conditions.get(APPLY)?.status !== 'False') return;
  try {
    await using session = await reopenSession(run, uid, services);
    const isUnsaved = async (): Promise<boolean> =>
      (await session.handle.runner.describe(run.signal)).holdsUnsavedState;
    if (!(await isUnsaved())) return;
    // It tries the backend, and then a Secret that outlives the object. Either will do.
    const { failure } = await session.attempt({ finish: {} });
    if (await isUnsaved()) throw new Failure(REASON.stateNotSaved, failure?.message ?? 'The state could not be saved');
  } catch (error) {
    if (!(error instanceof RunnerLost)) throw error;
  }
}

/** A Secret that also holds someone else's keys stays, without ours. */
async function removeOutputs(object: Terraform, client: Client): Promise<void> {
  const ref = outputsSecretOf(object);
  const secret = ref && (await client.find(Secret, ref));
  if (!secret) return;
  const isRestored = isOwnerless(secret) && secret.metadata.annotations?.[OUTPUTS_OF] === object.metadata.name;
  if (!isOwnedBy(secret, object) && !isRestored) return;
  // An earlier controller replaced all of the keys whenever it wrote.
  const ours = object.status?.outputsSecret ? formerKeys(object) : Object.keys(secret.data ?? {});
  const others = Object.entries(secret.data ?? {}).filter(([key]) => !ours.includes(key));
  if (others.length === 0) {
    await client.delete(Secret, secret.metadata, { uid: secret.metadata.uid });
    return;
  }
  await edit(client, { kind: Secret, object: secret }, (copy) => {
    copy.data = Object.fromEntries(others);
    copy.metadata.ownerReferences &&= copy.metadata.ownerReferences.filter(({ uid }) => uid !== object.metadata.uid);
    annotate(copy, OUTPUTS_OF, undefined);
  });
}

function isOwnerless({ metadata }: KubeObject): boolean {
  return !metadata.ownerReferences?.length;
}

async function removeSecrets(object: Terraform, client: Client): Promise<void> {
  const plans = PLAN_FORMATS.map((format) => planLocation(object, format));
  for (const location of [...plans, planFilesLocation(object)]) {
    for (const part of await objectsAt(client, location)) {
      if (isOwnedBy(part, object) || isOwnerless(part))
        await client.delete(location.kind, part.metadata, part.metadata);
    }
  }
  await clear(client, inputsLocation(object));
  await clear(client, moduleLocation(object));
}
