import {
  certificateExpiryGauge,
  changed,
  DELETING,
  onlyCreatesAndDeletes,
  PAUSED,
  pauseReason,
  READY,
  toController,
  Waiting,
  watch,
  type ObjectRef,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { Cluster, indexByCluster, ownerOf, referenced, waitingForOwner } from '@pentad/shared-runtime/cluster-api';
import { CONTROL_PLANE_FINALIZER } from '../api/names.ts';
import { TFCManagedControlPlane } from '../api/resources.ts';
import { converge } from '../runs/converge.ts';
import { cleanUp, mayNeedDestroy } from '../runs/destroy.ts';
import { APPROVAL_GAUGE, clusterRefOf, commonWiring } from '../runs/wiring.ts';
import type { Scope } from '../runs/session.ts';
import type { Services } from '../services.ts';
import { AVAILABLE, controlPlaneGoal, showAvailability } from './goal.ts';
import { deleteKubeconfigs } from './kubeconfig.ts';

const EXPIRY_GAUGE = certificateExpiryGauge<TFCManagedControlPlane>(({ status }) =>
  status?.certificateExpiresAt ? new Date(status.certificateExpiresAt) : undefined,
);

export function controlPlaneReconciler(services: Services): Reconciler<TFCManagedControlPlane> {
  const { controlPlanes, clusters, pools, secrets } = services;
  const [poolsOf, controlPlanesOf] = [indexByCluster(pools), indexByCluster(controlPlanes)];
  const scopeOf = (run: Run<TFCManagedControlPlane>): Scope => ({ run, services, noun: 'Control Plane' });
  return {
    ...commonWiring(services, controlPlanes, [
      watch(
        clusters,
        controlPlaneOf,
        changed(({ spec }) => [spec?.paused, spec?.clusterNetwork]),
      ),
      watch(secrets.informer, toController(TFCManagedControlPlane)),
      watch(pools, (pool) => controlPlanesOf(clusterRefOf(pool)), onlyCreatesAndDeletes),
    ]),
    paused: (controlPlane) => pauseReason(controlPlane, ownerOf(controlPlane, clusters)),
    status: { owned: [READY, AVAILABLE, PAUSED, DELETING] },
    gauges: [APPROVAL_GAUGE, EXPIRY_GAUGE],
    summarize: showAvailability,
    async reconcile(run) {
      const cluster = ownerOf(run.object, clusters);
      if (!cluster) throw waitingForOwner(run.object, [Cluster]);
      return converge(scopeOf(run), controlPlaneGoal({ run, cluster, secrets }));
    },
    finalizer: {
      name: CONTROL_PLANE_FINALIZER,
      deferred: true,
      destroys: mayNeedDestroy,
      async cleanup(run) {
        const cluster = clusterRefOf(run.object);
        const names = poolsOf(cluster).map(({ metadata }) => metadata.name);
        if (names.length > 0 && run.ownership.confirmed && mayNeedDestroy(run.object)) {
          throw new Waiting('Deleting', `Waiting for its pools to be deleted: ${names.sort().join(', ')}`);
        }
        await cleanUp(scopeOf(run));
        await deleteKubeconfigs(run, cluster.name);
      },
    },
  };
}

function controlPlaneOf(cluster: Cluster): ObjectRef[] {
  const { controlPlaneRef, infrastructureRef } = cluster.spec ?? {};
  return [controlPlaneRef, infrastructureRef].flatMap((ref) => referenced(cluster, ref, TFCManagedControlPlane));
}
