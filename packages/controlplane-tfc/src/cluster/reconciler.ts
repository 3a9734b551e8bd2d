import {
  changed,
  hasAnnotation,
  PAUSED,
  pauseReason,
  READY,
  watch,
  type Manager,
  type Reconciler,
} from '@pentad/shared-runtime';
import {
  Cluster,
  MANAGED_BY_ANNOTATION,
  ownerOf,
  referenced,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { TFCManagedCluster } from '../api/resources.ts';

export function clusterReconciler(manager: Manager): Reconciler<TFCManagedCluster> {
  const clusters = manager.informer(Cluster);
  return {
    for: manager.informer(TFCManagedCluster),
    watches: [
      watch(
        clusters,
        (cluster) => referenced(cluster, cluster.spec?.infrastructureRef, TFCManagedCluster),
        changed(({ spec }) => spec?.paused),
      ),
    ],
    ignore: (object) => hasAnnotation(object, MANAGED_BY_ANNOTATION),
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    status: { owned: [READY, PAUSED] },
    reconcile({ object }) {
      if (!ownerOf(object, clusters)) throw waitingForOwner(object, [Cluster]);
      object.status = { ...object.status, ready: true, initialization: { provisioned: true } };
    },
  };
}
