import {
  changed,
  indexByCluster,
  isControlPlaneInitialized,
  labelledCluster,
  MachinePool,
  ownerOf,
  pauseReason,
  referenced,
  Waiting,
  waitingForOwner,
  watch,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { MACHINE_POOL_FINALIZER } from '../api/names.ts';
import { TFCManagedMachinePool } from '../api/resources.ts';
import { converge } from '../runs/converge.ts';
import { destroy, mayNeedDestroy } from '../runs/destroy.ts';
import { commonSettings } from '../runs/reconciler.ts';
import type { Context } from '../runs/session.ts';
import type { Shared } from '../runs/shared.ts';
import { isScaledFromOutside, poolGoal } from './goal.ts';

export function machinePoolReconciler(shared: Shared): Reconciler<TFCManagedMachinePool> {
  const { pools, clusters, machinePools } = shared;
  const poolsOf = indexByCluster(pools);
  const contextOf = (run: Run<TFCManagedMachinePool>): Context => {
    const carriesOutputs = Boolean(run.object.spec.providerIDList?.length);
    return { run, shared, noun: 'MachinePool', carriesOutputs };
  };
  return {
    ...commonSettings(shared, pools, [
      watch(
        clusters,
        ({ metadata }) => poolsOf(metadata),
        changed((cluster) => [cluster.spec?.paused, isControlPlaneInitialized(cluster)]),
      ),
      watch(
        machinePools,
        (owner) => referenced(owner, owner.spec.template.spec.infrastructureRef, TFCManagedMachinePool),
        changed((owner) => [owner.spec.replicas, isScaledFromOutside(owner)]),
      ),
    ]),
    paused: (pool) => pauseReason(pool, labelledCluster(pool, clusters)),
    status: { owned: ['Ready', 'Paused', 'Deleting'] },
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
      return converge(contextOf(run), poolGoal(run, owner));
    },
    finalizer: {
      name: MACHINE_POOL_FINALIZER,
      deferred: true,
      async cleanup(run) {
        if (mayNeedDestroy(contextOf(run))) await destroy(contextOf(run));
      },
    },
  };
}
