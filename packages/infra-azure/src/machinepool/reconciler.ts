import {
  annotate,
  beside,
  changed,
  findCondition,
  hasFinalizer,
  indexByReference,
  isDeleting,
  PAUSED,
  pauseReason,
  READY,
  Stalled,
  Waiting,
  watch,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Requeue,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import {
  CLUSTER_NAME_LABEL,
  isInfrastructureProvisioned,
  MachinePool,
  ownerOf,
  referenced,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { machineSizeProblems, requireNone } from '../api/limits.ts';
import * as names from '../api/names.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../api/pool-resources.ts';
import { asMachine } from '../api/pool-rules.ts';
import { requireUnprotectedAtEnd } from '../cluster/protection.ts';
import type { Engine } from '../engine/engine.ts';
import { mayHaveBuilt, releaseIfUnbuilt } from '../engine/unbuilt.ts';
import { CONDITION_LIST } from '../engine/report.ts';
import { hasOutsideReplicas } from '../pools/machine-pool.ts';
import { isMarked } from '../pools/members.ts';
import { poolRefOf } from '../pools/pools.ts';
import { RoleAssignment } from '../resources/role-assignment.ts';
import { BACKOFF, clusterRefOf, hostChanged, isInDoubt, type Host, type Services } from '../services.ts';
import { buildPool } from './build.ts';
import { Observer } from './observer.ts';
import { openPass } from './scope.ts';
import { POOL_CONDITIONS } from './status.ts';
import { deleteScaleSet, releaseMembers } from './teardown.ts';

/** How soon an instance that an outside autoscaler has added gets its member. */
const OUTSIDE_RECHECK_MS = 60_000;

interface Tools {
  services: Services;
  engine: Engine;
  observer: Observer;
}

export function machinePoolReconciler(services: Services, concurrency: number): Reconciler<AzureMachinePool> {
  const { settings, pools } = services;
  const engine = services.newEngine();
  const tools = { services, engine, observer: new Observer(services) };
  return {
    for: pools.scaleSets,
    watches: watchesOf(services),
    paused: (pool) => pauseReason(pool, pools.clusterOf(pool)),
    ownership: {
      builtBefore: (pool) => hasFinalizer(pool, names.POOL_FINALIZER) || Boolean(pool.spec.providerID),
      forget: forgetOriginal,
      movable: true,
    },
    status: {
      owned: [READY, PAUSED, RoleAssignment.condition, ...POOL_CONDITIONS],
      lists: [CONDITION_LIST],
      observedGeneration: false,
    },
    finalizer: { name: names.POOL_FINALIZER, deferred: true, cleanup: (run) => cleanUp(run, tools) },
    reconcile: (run) => reconcile(run, tools),
    forget(key) {
      for (const keeper of [engine, tools.observer, pools.reports]) keeper.forget(key);
    },
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

function forgetOriginal(copy: AzureMachinePool): void {
  for (const name of [names.LEDGER_ANNOTATION, names.MODEL_ANNOTATION, names.SET_TAGS_ANNOTATION])
    annotate(copy, name, undefined);
  delete copy.spec.providerID;
  delete copy.spec.providerIDList;
  delete copy.status;
}

async function reconcile(
  run: Run<AzureMachinePool>,
  { services, engine, observer }: Tools,
): Promise<Requeue | undefined> {
  const { object: pool } = run;
  const { failureReason, failureMessage, ...status } = pool.status ?? {};
  pool.status = { ...status, infrastructureMachineKind: AzureMachinePoolMachine.kind };
  if (status.ready) pool.status.initialization = { provisioned: true };
  requireNone(machineSizeProblems(asMachine(pool.spec), 'spec.template'));
  const machinePool = ownerOf(pool, services.pools.machinePools);
  if (!machinePool) throw waitingForOwner(pool, [MachinePool]);
  await run.addFinalizer();
  const host = awaitPrerequisites(pool, machinePool, services);
  await openPass({ services, run, host }, engine, (scope) => buildPool({ ...scope, machinePool, observer }));
  return hasOutsideReplicas(machinePool) ? { requeueAfterMs: OUTSIDE_RECHECK_MS } : undefined;
}

function awaitPrerequisites(pool: AzureMachinePool, { metadata, spec }: MachinePool, services: Services): Host {
  const cluster = services.pools.clusterOf(pool);
  const host = cluster && services.hostOf(cluster);
  // After a move the statuses are empty for a while, which is no reason for a running pool to wait.
  if (host && pool.spec.providerID) return host;
  if (!cluster || !host?.status?.ready || !isInfrastructureProvisioned(cluster) || isInDoubt(host)) {
    throw new Waiting(
      'WaitingForClusterInfrastructure',
      `Waiting for the infrastructure of Cluster ${spec.clusterName} to be ready`,
    );
  }
  if (!spec.template.spec.bootstrap.dataSecretName) {
    throw new Waiting('WaitingForBootstrapData', `Waiting for MachinePool ${metadata.name} to get its bootstrap data`);
  }
  return host;
}

async function cleanUp(run: Run<AzureMachinePool>, { services, engine }: Tools): Promise<void> {
  const { object: pool, ownership } = run;
  if (!ownership.confirmed) run.event(ownership.leftBehind(`the scale set of ${pool.metadata.name}`));
  else {
    try {
      const name = services.pools.clusterOf(pool)?.metadata.name ?? pool.metadata.labels?.[CLUSTER_NAME_LABEL] ?? '';
      const host = services.hostNamed(beside(pool, name));
      if (!host) {
        const advice = 'restore it, or delete the scale set in Azure and remove the finalizer';
        throw new Stalled(
          'ClusterMissing',
          `Cannot delete the scale set without its cluster, which says where it is: ${advice}`,
        );
      }
      await requireUnprotectedAtEnd(run.client, host, { endsWith: [] });
      await openPass({ services, run, host }, engine, deleteScaleSet);
    } catch (error) {
      releaseIfUnbuilt(run, error, mayHaveBuilt);
    }
  }
  await releaseMembers(run, services.pools);
}

function watchesOf(services: Services): Watch[] {
  const { pools, manager } = services;
  const ofMachinePool = (each: MachinePool): ObjectRef[] =>
    referenced(each, each.spec.template.spec.infrastructureRef, AzureMachinePool);
  const ofCluster = (cluster: ObjectRef): (ObjectRef | KubeObject)[] => [
    ...pools.machinePoolsOf(cluster).flatMap(ofMachinePool),
    ...pools.scaleSetsOf(cluster),
  ];
  const bootingFrom = indexByReference(pools.machinePools, 'bootstrap', (each) => [
    beside(each, each.spec.template.spec.bootstrap.dataSecretName ?? ''),
  ]);
  return [
    watch(
      pools.machinePools,
      ofMachinePool,
      changed(({ metadata, spec }) => [metadata.annotations, spec.replicas, spec.failureDomains, spec.template]),
    ),
    watch(
      pools.members,
      (member) => [poolRefOf(member)],
      changed(({ metadata }) => [metadata.annotations, metadata.deletionTimestamp]),
    ),
    watch(
      services.machines,
      (machine) => {
        const [member, owner] = [pools.members.get(machine.metadata), ownerOf(machine, pools.machinePools)];
        return member ? [poolRefOf(member)] : owner ? ofMachinePool(owner) : [];
      },
      changed((machine) => {
        const { status, reason } = findCondition(machine.status?.conditions, 'NodeReady') ?? {};
        return [status, reason, isDeleting(machine), isMarked({ machine })];
      }),
    ),
    watch(manager.secrets().informer, ({ metadata }) => bootingFrom(metadata).flatMap(ofMachinePool)),
    watch(
      services.clusters,
      ({ metadata }) => ofCluster(metadata),
      changed((each) => [each.spec?.paused, isInfrastructureProvisioned(each), isDeleting(each)]),
    ),
    ...services.watchHosts((host) => ofCluster(clusterRefOf(host)), hostChanged),
  ];
}
