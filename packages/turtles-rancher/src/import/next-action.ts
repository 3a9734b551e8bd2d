import { hasFinalizer, isDeleting, type KubeObject, type Ownership } from '@pentad/shared-runtime';
import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { IMPORT_FINALIZER } from '../api/names.ts';
import type { ClusterRecord } from '../rancher/kinds.ts';
import { chooseRecord, markOn, needsSync, type FleetOptions } from './record.ts';
import { isBlocked, isControlPlaneUp, isWanted, labelMistake } from './wanted.ts';

/** All that the next step of an import depends on. */
export interface Situation extends FleetOptions {
  cluster: Cluster;
  namespace: KubeObject | undefined;
  /** Those with the Cluster's name and namespace, whoever made them. */
  records: readonly ClusterRecord[];
  ownership: Pick<Ownership, 'owns' | 'adopting'>;
}

export type Action =
  | { type: 'none' | 'waitForControlPlane' | 'create' }
  | { type: 'reportMistake'; mistake: string }
  | { type: 'keep' | 'update' | 'refuse' | 'waitForRemoval'; record: ClusterRecord };

export function nextImportAction(situation: Situation): Action {
  const { cluster, namespace, records, ownership } = situation;
  if (isBlocked(cluster)) return { type: 'none' };
  const mistake = labelMistake(cluster, namespace);
  if (mistake) return { type: 'reportMistake', mistake };
  const wanted = isWanted(cluster, namespace);
  // Admission checks the labels of just these Clusters, so no other's may reach Rancher.
  if (!wanted && !hasFinalizer(cluster, IMPORT_FINALIZER)) return { type: 'none' };

  const record = chooseRecord(records.filter((each) => ownership.owns(markOn(each))));
  if (record) return { type: ownership.adopting || needsSync(record, cluster, situation) ? 'update' : 'keep', record };
  if (!wanted) return { type: 'none' };
  const other = chooseRecord(records) ?? records[0];
  if (other) return { type: isDeleting(other) ? 'waitForRemoval' : 'refuse', record: other };
  return { type: isControlPlaneUp(cluster) ? 'create' : 'waitForControlPlane' };
}
