import { createHash } from 'node:crypto';
import { addFinalizer, edit, removeFinalizer, type Client } from '@pentad/shared-runtime';
import { CLUSTER_FINALIZER } from '../api/names.ts';
import { AzureClusterIdentity, type AzureCluster } from '../api/resources.ts';

/** The finalizer by which a cluster keeps its identity alive, and the form that it once had. */
export function finalizersOf({ metadata }: AzureCluster): { current: string; old: string } {
  const user = `${metadata.namespace ?? ''}-${metadata.name}`;
  const hash = createHash('sha224').update(user).digest('hex');
  return { current: `${CLUSTER_FINALIZER}/${hash}`, old: `${CLUSTER_FINALIZER}/${user}` };
}

export async function setIdentityHeld(
  client: Client,
  { identity, by }: { identity: AzureClusterIdentity; by: AzureCluster },
  held: boolean,
): Promise<void> {
  const { current, old } = finalizersOf(by);
  await edit(client, { kind: AzureClusterIdentity, object: identity }, (object) => {
    (held ? addFinalizer : removeFinalizer)(object, current);
    // An identity that is being deleted takes no new finalizer, so the old one must go on holding it.
    if (!held || object.metadata.finalizers?.includes(current)) removeFinalizer(object, old);
  });
}
