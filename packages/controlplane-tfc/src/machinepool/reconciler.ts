import {
  changed,
  DELETING,
  isDeleting,
  isNamespaceTerminating,
  isProtected,
  PAUSED,
  pauseReason,
  READY,
  requireUnprotected,
  Waiting,
  watch,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import {
  indexByCluster,
  isControlPlaneInitialized,
  labelledCluster,
  MachinePool,
  ownerOf,
  referenced,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { MACHINE_POOL_FINALIZER } from '../api/names.ts';
import { TFCManagedMachinePool } from '../api/resources.ts';
import { converge } from '../runs/converge.ts';
import { cleanUp, mayNeedDestroy } from '../runs/destroy.ts';
import { clusterRefOf, commonWiring } from '../runs/wiring.ts';
import type { Scope } from '../runs/session.ts';
import type { Services } from '../services.ts';
import { isScaledFromOutside, poolGoal } from './goal.ts';

export function machinePoolReconciler(services: Services): Reconciler<TFCManagedMachinePool> {
  const { pools, clusters, machinePools, controlPlanes } = services;
  const poolsOf = indexByCluster(pools);
  const controlPlanesOf = indexByCluster(controlPlanes);
  const scopeOf = (run: Run<TFCManagedMachinePool>): Scope => ({ run, services, noun: 'MachinePool' });

  /** Core deletes a Cluster's pools first, so protecting its control plane alone would save an empty cluster. */
  async function requireClusterUnprotected({ object, client }: Run<TFCManagedMachinePool>): Promise<void> {
    const cluster = labelledCluster(object, clusters);
    const guarded = controlPlanesOf(clusterRefOf(object)).find(isProtected);
    if (!guarded) return;
    const isEnding = !cluster || [cluster, guarded].some(isDeleting) || (await isNamespaceTerminating(client, object));
    if (isEnding) requireUnprotected(guarded, 'let its pools be deleted with it');
  }

  return {
    ...commonWiring(services, pools, [
      watch(
        clusters,
        ({ metadata }) => poolsOf(metadata),
        changed((cluster) => [cluster.spec?.paused, isControlPlaneInitialized(cluster)]),
      ),
      watch(controlPlanes, (controlPlane) => poolsOf(clusterRefOf(controlPlane)), changed(isProtected)),
      watch(
        machinePools,
        (owner) => referenced(owner, owner.spec.template.spec.infrastructureRef, TFCManagedMachinePool),
        changed((owner) => [owner.spec.replicas, isScaledFromOutside(owner)]),
      ),
    ]),
    paused: (pool) => pauseReason(pool, labelledCluster(pool, clusters)),
    status: { owned: [READY, PAUSED, DELETING] },
    async reconcile(run) {
      const owner = ownerOf(run.object, machinePools);
      if (!owner) throw waitingForOwner(run.object, [MachinePool]);
      const cluster = labelledCluster(run.object, clusters);
      if (!cluster || !isControlPlaneInitialized(cluster)) {
        throw new Waiting(
          'WaitingForControlPlane',
          `Waiting for the control plane of Cluster ${owner.spec.clusterName}`,
        );
      }
      return converge(scopeOf(run), poolGoal(run, owner));
    },
    finalizer: {
      name: MACHINE_POOL_FINALIZER,
      deferred: true,
      destroys: mayNeedDestroy,
      async cleanup(run) {
        if (run.ownership.confirmed && mayNeedDestroy(run.object)) await requireClusterUnprotected(run);
        await cleanUp(scopeOf(run));
      },
    },
  };
}
