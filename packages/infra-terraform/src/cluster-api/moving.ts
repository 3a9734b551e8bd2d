// What `clusterctl move` needs beyond the owner references that it follows.
import {
  beside,
  changed,
  hasAnnotation,
  indexByReference,
  keyOf,
  Lease,
  watch,
  type Client,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
} from '@pentad/shared-runtime';
import { PAUSED_ANNOTATION } from '@pentad/shared-runtime/cluster-api';
import { isChild, MOVE_LABEL } from '../api/child.ts';
import { inputsOf, podInputsOf, type DataKindName } from '../api/references.ts';
import type { Terraform } from '../api/resources.ts';
import type { Services } from '../services.ts';
import type { Claims } from '../state/claims.ts';
import { specifiedSecret } from '../state/secrets.ts';
import { lockOf } from '../tofu/kubernetes-state.ts';

/** As the label's value, it tells our label from a user's. */
const OURS = 'infra-terraform';

export function isPausedByParent(object: Terraform): boolean {
  return isChild(object) && hasAnnotation(object, PAUSED_ANNOTATION);
}

/** The state of an apply that has not ended is not ready to be copied. */
export function isMovable(object: Terraform): boolean {
  return isChild(object) && !object.status?.applying;
}

/** Removes what a move would leave behind. The next pass makes both again, on whichever cluster it runs. */
export async function prepareMove(object: Terraform, client: Client, claims: Claims): Promise<void> {
  await claims.drop(object);
  const lease = await client.find(Lease, beside(object, `lock-${specifiedSecret(object) ?? ''}`));
  if (lease && !lockOf(lease)) await client.delete(Lease, lease.metadata, lease.metadata);
}

/**
 * Labels the Secrets or ConfigMaps that children read, such as a cloud's credentials. A move deletes what it has
 * copied, so one that another Terraform object reads stays unlabelled. One with an owner follows that owner.
 */
export function moveLabelsReconciler({ lookups }: Services, kind: DataKindName): Reconciler<KubeObject> {
  const readBy = (object: Terraform): ObjectRef[] => [...inputsOf(object, kind), ...podInputsOf(object, kind)];
  const readersOf = indexByReference(lookups.objects, `move-${kind}`, readBy);
  const shouldMove = ({ metadata }: KubeObject): boolean => {
    const readers = readersOf(metadata).filter(({ spec }) => !spec.planOnly);
    const isLocalChild = (reader: Terraform): boolean =>
      isChild(reader) && reader.metadata.namespace === metadata.namespace;
    return readers.length > 0 && readers.every(isLocalChild) && !metadata.ownerReferences?.length;
  };
  return {
    name: `move-${kind.toLowerCase()}`,
    for: lookups.data[kind],
    // Every shard sees all readers, so they agree.
    watchFilter: false,
    watches: [
      watch(
        lookups.objects,
        readBy,
        changed((object) => readBy(object).map(keyOf)),
      ),
    ],
    ignore(object) {
      const label = object.metadata.labels?.[MOVE_LABEL];
      return shouldMove(object) ? label !== undefined : label !== OURS;
    },
    reconcile({ object }) {
      const labels = (object.metadata.labels ??= {});
      if (shouldMove(object)) labels[MOVE_LABEL] = OURS;
      else delete labels[MOVE_LABEL];
    },
  };
}
