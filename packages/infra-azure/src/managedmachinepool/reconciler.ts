import {
  annotate,
  beside,
  changed,
  findCondition,
  hasAnnotation,
  isDeleting,
  isInherited,
  isProtected,
  markOf,
  onlyCreatesAndDeletes,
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
  Cluster,
  CLUSTER_NAME_LABEL,
  MachinePool,
  ownerOf,
  referenced,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { sortedBy } from '@pentad/shared-runtime/data';
import { agentPoolName } from '../aks/pool-body.ts';
import { aksSiteOf } from '../aks/site.ts';
import { AzureManagedControlPlane, AzureManagedMachinePool } from '../api/aks-resources.ts';
import { CLUSTER_FINALIZER, LEDGER_ANNOTATION, MODEL_ANNOTATION, OWNERSHIP_CONFIRMED } from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import { requireUnprotectedAtEnd } from '../cluster/protection.ts';
import { AGENT_POOL_KINDS, releaseOperatorObjects, Takeovers } from '../cluster/service-operator.ts';
import type { Engine } from '../engine/engine.ts';
import { Ledger } from '../engine/ledger.ts';
import { CONDITION_LIST, requireDone, showSteps } from '../engine/report.ts';
import { ownershipOf } from '../engine/tags.ts';
import { AgentPool, managedClusterAt, textOf } from '../resources/managed-cluster.ts';
import { BACKOFF, clusterRefOf, isInDoubt, type Services } from '../services.ts';
import { barePool, buildPool, RELIST_MS, type Listed, type Scope } from './build.ts';

type PoolRun = Run<AzureManagedMachinePool>;

interface Tools {
  services: Services;
  engine: Engine;
  listed: Listed;
  takeovers: Takeovers;
}

export function agentPoolReconciler(services: Services, concurrency: number): Reconciler<AzureManagedMachinePool> {
  const { settings, pools } = services;
  const engine = services.newEngine();
  const tools: Tools = { services, engine, listed: new WeakMap(), takeovers: new Takeovers(AGENT_POOL_KINDS) };
  return {
    for: services.agentPools,
    watches: watchesOf(services),
    paused: (pool) => pauseReason(pool, pools.clusterOf(pool)),
    ownership: { forget: forgetOriginal, movable: true },
    status: { owned: [READY, PAUSED, AgentPool.condition], lists: [CONDITION_LIST], observedGeneration: false },
    finalizer: { name: CLUSTER_FINALIZER, deferred: true, cleanup: (run) => cleanUp(run, tools) },
    reconcile: (run) => reconcile(run, tools),
    forget(key) {
      engine.forget(key);
      tools.takeovers.forget(key);
    },
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

function forgetOriginal(copy: AzureManagedMachinePool): void {
  for (const name of [LEDGER_ANNOTATION, MODEL_ANNOTATION]) annotate(copy, name, undefined);
  delete copy.spec.providerIDList;
  delete copy.status;
}

function controlPlaneOf(pool: AzureManagedMachinePool, services: Services): AzureManagedControlPlane | undefined {
  const cluster = services.pools.clusterOf(pool);
  return cluster && services.controlPlaneOf(cluster);
}

/** Of the objects that name one agent pool, it is that of the one which has it on record, or else of the oldest. */
function rivalOf(pool: AzureManagedMachinePool, services: Services): AzureManagedMachinePool | undefined {
  const others = services
    .agentPoolsOf(beside(pool, pool.metadata.labels?.[CLUSTER_NAME_LABEL] ?? ''))
    .filter((each) => each.metadata.uid !== pool.metadata.uid && sameText(agentPoolName(each), agentPoolName(pool)));
  const isHolder = (each: AzureManagedMachinePool): boolean =>
    markOf(each) !== undefined && new Ledger(each).ids.length > 0;
  const [first] = sortedBy(
    [pool, ...others],
    (each) => `${isHolder(each) ? 0 : 1} ${each.metadata.creationTimestamp ?? ''} ${each.metadata.name}`,
  );
  return first === pool ? undefined : first;
}

async function reconcile(run: PoolRun, tools: Tools): Promise<Requeue | undefined> {
  const { object: pool } = run;
  const { services } = tools;
  if (pool.status?.ready) pool.status.initialization = { provisioned: true };
  const machinePool = ownerOf(pool, services.pools.machinePools);
  if (!machinePool) throw waitingForOwner(pool, [MachinePool]);
  const rival = rivalOf(pool, services);
  if (rival)
    throw new Stalled(
      'NameTaken',
      `AzureManagedMachinePool ${rival.metadata.name} has the agent pool ${agentPoolName(pool)}: give this one another spec.name`,
    );
  await run.addFinalizer();
  await tools.takeovers.ensure(run);
  const controlPlane = controlPlaneOf(pool, services);
  const waiting = new Waiting(
    'WaitingForControlPlane',
    `Waiting for the AzureManagedControlPlane of Cluster ${machinePool.spec.clusterName} to be ready`,
  );
  if (run.announce && controlPlane && (await comesWithCluster({ run, controlPlane }, tools))) return undefined;
  if (!controlPlane?.status?.initialized) throw waiting;
  if (isInDoubt(controlPlane) && run.ownership.confirmed) {
    const message = `Waiting for AzureManagedControlPlane ${controlPlane.metadata.name}, which may not own its cluster: see its condition ${OWNERSHIP_CONFIRMED}`;
    throw new Waiting('WaitingForControlPlane', message, { severity: 'Warning' });
  }
  const found = await openPass({ run, controlPlane }, tools, async (scope) => {
    const isBusy = !/^(Succeeded|Failed|Canceled)$/.test(textOf(scope.cluster, 'properties.provisioningState') ?? '');
    const isStopped = sameText(textOf(scope.cluster, 'properties.powerState.code'), 'Stopped');
    if (!isBusy && !isStopped) return buildPool(scope, machinePool, tools.listed);
    // It may have been running its own operation all along, which a ready pool need not show.
    const conditions = run.conditions.isTrue(READY) && !isStopped ? [] : undefined;
    throw new Waiting('WaitingForControlPlane', `The AKS cluster is ${isStopped ? 'stopped' : 'being changed'}`, {
      conditions,
      retryAfterMs: isStopped ? RELIST_MS : services.settings.requeueMs,
    });
  });
  if (!found) throw waiting;
  return pool.spec.scaling && { requeueAfterMs: RELIST_MS };
}

/** For a preview: whether it is in the cluster's first write, which has been announced. */
async function comesWithCluster(
  { run, controlPlane }: { run: PoolRun; controlPlane: AzureManagedControlPlane },
  tools: Tools,
): Promise<boolean> {
  const end = `/agentPools/${agentPoolName(run.object)}`;
  if (controlPlane.status?.initialized || !new Ledger(controlPlane).ids.some((id) => id.endsWith(end))) return false;
  return !(await openPass({ run, controlPlane }, tools, () => Promise.resolve()));
}

/** False, with no work done, unless the AKS cluster exists and is the control plane's. */
async function openPass(
  { run, controlPlane }: { run: PoolRun; controlPlane: AzureManagedControlPlane },
  { services, engine }: Tools,
  work: (scope: Scope) => Promise<void>,
): Promise<boolean> {
  const { arm } = await services.access.grant(controlPlane);
  const mark = markOf(controlPlane);
  const owner = services.ownerFor(controlPlane, {
    mark: mark ?? '',
    inherited: isInherited(controlPlane) ?? false,
    adopting: false,
  });
  const place = aksSiteOf(controlPlane, arm, services);
  return engine.pass(run, { arm, owner }, async (pass) => {
    const type = managedClusterAt(place.apiVersion);
    const known = await pass.live.read(type, place.clusterId);
    // The control plane has seen a later state than this pool has.
    const isOutdated =
      textOf(known, 'properties.provisioningState') !== 'Succeeded' ||
      `v${textOf(known, 'properties.currentKubernetesVersion') ?? ''}` !== controlPlane.status?.version;
    if (isOutdated && !pass.live.isFresh(place.clusterId)) pass.live.forget(place.clusterId);
    const cluster = await pass.live.read(type, place.clusterId);
    const ownership = cluster && ownershipOf(cluster.tags, owner);
    const isOurs = ownership === 'ours' || (ownership === 'unmanaged' && new Ledger(controlPlane).has(place.clusterId));
    if (!cluster || !mark || !isOurs) return false;
    await work({ ...place, run, arm, pass, controlPlane, cluster });
    return true;
  });
}

async function cleanUp(run: PoolRun, tools: Tools): Promise<void> {
  const { object: pool, ownership, client } = run;
  const { services } = tools;
  await tools.takeovers.ensure(run);
  const cached = services.pools.clusterOf(pool);
  // Asked of the server: when all is deleted at once, a cache may show the pool's deletion first.
  const cluster = cached && (await client.find(Cluster, cached.metadata));
  const [ref] =
    cluster && !isDeleting(cluster) ? referenced(cluster, cluster.spec?.controlPlaneRef, AzureManagedControlPlane) : [];
  const controlPlane = ref && (await client.find(AzureManagedControlPlane, ref));
  if (!ownership.confirmed || isInDoubt(controlPlane) || rivalOf(pool, services))
    run.event(ownership.leftBehind(`the agent pool ${agentPoolName(pool)}`));
  // A pool goes with its cluster, and a control plane with no records has built none.
  else if (
    controlPlane &&
    !isDeleting(controlPlane) &&
    (ownership.inherited || hasAnnotation(controlPlane, LEDGER_ANNOTATION))
  ) {
    await requireUnprotectedAtEnd(client, controlPlane, { endsWith: [] });
    await openPass({ run, controlPlane }, tools, async (scope) => {
      const wanted = barePool(scope);
      const live = await scope.pass.live.read(wanted.type, wanted.id);
      if (live && scope.pass.ownership(wanted, live) !== 'ours')
        run.event(ownership.leftBehind(`the agent pool ${agentPoolName(pool)}`));
      const progress = await scope.pass.remove([wanted]);
      showSteps(run, progress, 'remove');
      requireDone(run, progress, 'remove');
    });
  }
  await releaseOperatorObjects(run, AGENT_POOL_KINDS);
}

function watchesOf(services: Services): Watch[] {
  const { pools, clusters, controlPlanes, agentPools } = services;
  const ofControlPlane = (each: AzureManagedControlPlane): KubeObject[] => services.agentPoolsOf(clusterRefOf(each));
  const ofMachinePool = (each: MachinePool): ObjectRef[] =>
    referenced(each, each.spec.template.spec.infrastructureRef, AzureManagedMachinePool);
  return [
    watch(
      pools.machinePools,
      ofMachinePool,
      changed(({ spec }) => [spec.replicas, spec.template.spec.version]),
    ),
    watch(
      clusters,
      ({ metadata }) => services.agentPoolsOf(metadata),
      changed((each) => [each.spec?.paused, isDeleting(each)]),
    ),
    watch(
      controlPlanes,
      ofControlPlane,
      changed((each) => [
        each.status?.initialized,
        each.status?.version,
        markOf(each),
        isDeleting(each),
        isProtected(each),
        isInDoubt(each),
        findCondition(each.status?.conditions, READY)?.status,
      ]),
    ),
    // A rival may have gone.
    watch(
      agentPools,
      (each) =>
        services
          .agentPoolsOf(beside(each, each.metadata.labels?.[CLUSTER_NAME_LABEL] ?? ''))
          .filter((other) => agentPoolName(other) === agentPoolName(each)),
      onlyCreatesAndDeletes,
    ),
    ...services.watchCredentialsOf(controlPlanes, ofControlPlane),
  ];
}
