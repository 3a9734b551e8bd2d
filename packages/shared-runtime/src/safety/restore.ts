import { groupOf, refersTo, type Kind } from '../api/kind.ts';
import { beside, type KubeObject, type OwnerReference } from '../api/object.ts';
import { isForbidden, isKindNotServed } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import { edit } from '../patch/patcher.ts';

/** The garbage collector acts within seconds, or a minute for a kind that is new to it. */
const COLLECTED_WITHIN_MS = 300_000;
const MAX_OWNER_DEPTH = 4;

/**
 * Whether the garbage collector is deleting a restored object, because a backup kept references to owners whose UIDs
 * no longer exist. Nobody asked for that deletion.
 */
export async function isCollectedAfterRestore(client: Client, object: KubeObject): Promise<boolean> {
  const { creationTimestamp = '', deletionTimestamp = '' } = object.metadata;
  const ageMs = Date.parse(deletionTimestamp) - Date.parse(creationTimestamp);
  return ageMs < COLLECTED_WITHIN_MS && hasLostOwner(client, object, MAX_OWNER_DEPTH);
}

async function hasLostOwner(client: Client, object: KubeObject, depth: number): Promise<boolean> {
  for (const reference of depth > 0 ? (object.metadata.ownerReferences ?? []) : []) {
    try {
      const owner = await client.find(await client.discover(reference), beside(object, reference.name));
      if (owner?.metadata.uid !== reference.uid || (await hasLostOwner(client, owner, depth - 1))) return true;
    } catch (error) {
      if (!isForbidden(error) && !isKindNotServed(error)) throw error;
    }
  }
  return false;
}

/**
 * Gives an object this owner, in place of any reference to a former namesake or another version. A restore strips
 * owner references, and an object without them is never collected. It writes nothing when the reference is there.
 */
export function ensureOwner<T extends KubeObject>(
  client: Client,
  target: { kind: Kind<T>; object: T },
  owner: OwnerReference,
): Promise<boolean> {
  const ownerKind = { group: groupOf(owner.apiVersion), kind: owner.kind };
  return edit(client, target, ({ metadata }) => {
    const references = metadata.ownerReferences ?? [];
    const index = references.findIndex((each) => refersTo(each, ownerKind) && each.name === owner.name);
    metadata.ownerReferences = index < 0 ? [...references, owner] : references.with(index, owner);
  });
}
