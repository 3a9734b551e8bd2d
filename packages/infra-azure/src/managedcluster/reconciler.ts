import { changed, PAUSED, pauseReason, READY, Waiting, watch, type Reconciler } from '@pentad/shared-runtime';
import { Cluster, ownerOf, referenced, validEndpoint, waitingForOwner } from '@pentad/shared-runtime/cluster-api';
import { AzureManagedCluster } from '../api/aks-resources.ts';
import { CONDITION_LIST, markProvisioned } from '../engine/report.ts';
import { clusterRefOf, type Services } from '../services.ts';

/** Cluster API wants infrastructure before a control plane. In AKS the control plane builds all. */
export function managedClusterReconciler(services: Services): Reconciler<AzureManagedCluster> {
  const { manager, clusters, controlPlanes } = services;
  const ofCluster = (cluster: Cluster | undefined): ReturnType<typeof referenced> =>
    cluster ? referenced(cluster, cluster.spec?.infrastructureRef, AzureManagedCluster) : [];
  return {
    for: manager.informer(AzureManagedCluster),
    watches: [
      watch(
        clusters,
        ofCluster,
        changed(({ spec }) => [spec?.paused, spec?.controlPlaneRef]),
      ),
      watch(
        controlPlanes,
        (each) => ofCluster(clusters.get(clusterRefOf(each))),
        changed(({ spec, metadata }) => [spec.controlPlaneEndpoint, metadata.labels]),
      ),
    ],
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    status: { owned: [READY, PAUSED], lists: [CONDITION_LIST], observedGeneration: false },
    reconcile({ object }) {
      const cluster = ownerOf(object, clusters);
      if (!cluster) throw waitingForOwner(object, [Cluster]);
      const controlPlane = services.controlPlaneOf(cluster);
      if (!controlPlane)
        throw new Waiting(
          'WaitingForControlPlane',
          `Waiting for Cluster ${cluster.metadata.name} to have an AzureManagedControlPlane`,
        );
      const controlPlaneEndpoint = validEndpoint(controlPlane.spec.controlPlaneEndpoint);
      if (controlPlaneEndpoint) object.spec = { controlPlaneEndpoint };
      markProvisioned(object);
    },
  };
}
