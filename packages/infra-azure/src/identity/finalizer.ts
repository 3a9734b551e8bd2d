import { createHash } from 'node:crypto';
import { addFinalizer, edit, removeFinalizer, type Client, type KubeObject } from '@pentad/shared-runtime';
import { GROUP } from '../api/names.ts';
import { AzureClusterIdentity } from '../api/resources.ts';

/** The finalizer by which a cluster keeps its identity alive, and the form that it once had. */
export function finalizersOf({ kind, metadata }: KubeObject): { current: string; old: string } {
  const user = `${metadata.namespace ?? ''}-${metadata.name}`;
  const hash = createHash('sha224').update(user).digest('hex');
  const prefix = `${kind.toLowerCase()}.${GROUP}`;
  return { current: `${prefix}/${hash}`, old: `${prefix}/${user}` };
}

export async function setIdentityHeld(
  client: Client,
  { identity, by }: { identity: AzureClusterIdentity; by: KubeObject },
  held: boolean,
): Promise<void> {
  const { current, old } = finalizersOf(by);
  await edit(client, { kind: AzureClusterIdentity, object: identity }, (object) => {
    (held ? addFinalizer : removeFinalizer)(object, current);
    // An identity that is being deleted takes no new finalizer, so the old one must go on holding it.
    if (!held || object.metadata.finalizers?.includes(current)) removeFinalizer(object, old);
  });
}
