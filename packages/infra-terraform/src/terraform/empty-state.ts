import { Lease, Secret, type Run } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';
import { memoOf, setMemo } from '../api/state-memo.ts';
import { specifiedSecret } from '../state/secrets.ts';
import { backendOf } from '../tofu/backend.ts';
import { deleteState, leaseRef, lockOf, readPlainState, secretName } from '../tofu/kubernetes-state.ts';
import { parseState, summarize } from '../tofu/state.ts';
import type { Lookups } from './lookups.ts';

/** The controller reads this itself, and a Secret can unpack to a gigabyte. */
const MAX_EMPTY_BYTES = 64 * 1024;

/** Ends a child that has built nothing with no runner, since its module may not even plan. Whether it did. */
export async function deleteEmptyState(run: Run<Terraform>): Promise<boolean> {
  const { object, client } = run;
  const { resources = 0, unfinished } = memoOf(object) ?? {};
  const { location } = backendOf(object, { local: false, inPod: true, settings: new Map() });
  if (resources > 0 || unfinished || !location) return false;
  const lease = await client.find(Lease, leaseRef(location));
  const secret = await client.find(Secret, { namespace: location.namespace, name: secretName(location) });
  const state = secret ? await readPlainState(client, location, MAX_EMPTY_BYTES) : parseState('');
  if (!state || summarize(state).resources > 0 || (lease && lockOf(lease))) return false;
  // So that no copy of it is kept.
  setMemo(object, { ...summarize(state), owned: true });
  await run.flush();
  await deleteState(client, location);
  return true;
}

/**
 * For an object that ends before it has recorded what its first init made. A state that has never been written to, and
 * that no other object names, is one that its next pass would have claimed. Whether it deleted one.
 */
export async function deleteUnusedState({ object, client }: Run<Terraform>, lookups: Lookups): Promise<boolean> {
  const { namespace, uid } = object.metadata;
  const { location } = backendOf(object, { local: false, inPod: true, settings: new Map() });
  const name = specifiedSecret(object);
  if (!object.spec.tfstate?.deleteAfterDestroy || !location || name === undefined) return false;
  const isShared = lookups.objects
    .list()
    .filter(({ metadata }) => metadata.namespace === namespace && metadata.uid !== uid)
    .some((other) => [specifiedSecret(other), memoOf(other)?.secret].includes(name));
  const state = isShared ? undefined : await readPlainState(client, location, MAX_EMPTY_BYTES);
  if (!state || !summarize(state).pristine) return false;
  const lease = await client.find(Lease, leaseRef(location));
  if (lease && lockOf(lease)) return false;
  await deleteState(client, location);
  return true;
}
