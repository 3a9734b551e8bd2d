import {
  annotate,
  changed,
  hasFinalizer,
  isDeleting,
  isProtected,
  onlyCreatesAndDeletes,
  PAUSED,
  pauseReason,
  READY,
  requireUnprotected,
  toController,
  Waiting,
  watch,
  type Informer,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import {
  Cluster,
  labelledCluster,
  ownerOf,
  referenced,
  validEndpoint,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { aksSiteOf } from '../aks/site.ts';
import { AVAILABLE, INITIALIZED, mirrorReady } from '../aks/status.ts';
import { defaultControlPlane } from '../api/aks-defaults.ts';
import { AzureManagedControlPlane } from '../api/aks-resources.ts';
import { controlPlaneProblems, rangeProblems } from '../api/aks-rules.ts';
import { requireNone } from '../api/limits.ts';
import * as names from '../api/names.ts';
import type { Arm } from '../arm/arm.ts';
import { siteOf } from '../cluster/layout.ts';
import { AKS_KINDS, NETWORK_KINDS, releaseOperatorObjects, Takeovers } from '../cluster/service-operator.ts';
import { deleteCluster } from '../cluster/teardown.ts';
import type { Engine } from '../engine/engine.ts';
import { mayHaveBuilt, releaseIfUnbuilt } from '../engine/unbuilt.ts';
import { withLeftovers } from '../engine/leftovers.ts';
import { CONDITION_LIST, listed } from '../engine/report.ts';
import { releaseIdentity, signIn } from '../identity/sign-in.ts';
import { AksExtension } from '../resources/managed-cluster.ts';
import { present } from '../resources/site.ts';
import { VirtualNetwork } from '../resources/virtual-network.ts';
import { BACKOFF, clusterRefOf, fullSpecOf, type Services } from '../services.ts';
import { buildControlPlane, foundationsOf, HEALTH, type Scope } from './build.ts';
import { Credentials } from './credentials.ts';
import { requireNoDataInNodeGroup } from './node-group.ts';
import { AKS_TYPES, bareCluster, extensionId, fleetMember, networkPlan } from './plan.ts';

type ControlPlaneRun = Run<AzureManagedControlPlane>;

interface Tools {
  services: Services;
  engine: Engine;
  credentials: Credentials;
  takeovers: Takeovers;
}

const OPERATOR_KINDS = [...NETWORK_KINDS, ...AKS_KINDS];
const CONDITIONS = [
  READY,
  AVAILABLE,
  PAUSED,
  HEALTH,
  names.OWNERSHIP_CONFIRMED,
  ...AKS_TYPES.map(({ condition }) => condition),
];

export function controlPlaneReconciler(services: Services, concurrency: number): Reconciler<AzureManagedControlPlane> {
  const { settings, clusters } = services;
  const engine = services.newEngine();
  const tools = { services, engine, credentials: new Credentials(services), takeovers: new Takeovers(OPERATOR_KINDS) };
  return {
    for: services.controlPlanes,
    watches: [...watchesOf(services), engine.turns],
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    ownership: {
      builtBefore: (object) =>
        hasFinalizer(object, names.CONTROL_PLANE_FINALIZER) ||
        validEndpoint(object.spec.controlPlaneEndpoint) !== undefined,
      forget: forgetOriginal,
      movable: true,
    },
    status: { owned: CONDITIONS, lists: [CONDITION_LIST], observedGeneration: false },
    finalizer: { name: names.CONTROL_PLANE_FINALIZER, deferred: true, cleanup: (run) => cleanUp(run, tools) },
    reconcile: (run) => reconcile(run, tools),
    summarize: mirrorReady,
    forget(key) {
      engine.forget(key);
      tools.takeovers.forget(key);
    },
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

function forgetOriginal(copy: AzureManagedControlPlane): void {
  for (const name of [names.LEDGER_ANNOTATION, names.MODEL_ANNOTATION, names.GROUP_TAGS_ANNOTATION])
    annotate(copy, name, undefined);
  delete copy.spec.controlPlaneEndpoint;
  delete copy.status;
}

async function reconcile(run: ControlPlaneRun, tools: Tools): Promise<void> {
  const { object } = run;
  object.status = {
    ...object.status,
    ...(object.status?.initialized && INITIALIZED),
    externalManagedControlPlane: true,
  };
  const cluster = ownerOf(object, tools.services.clusters);
  if (!cluster) throw waitingForOwner(object, [Cluster]);
  defaultControlPlane(object.spec, object.metadata.name, cluster.metadata.name);
  // Admission may have had no Cluster to look at. What runs is not stopped for a rule that came later.
  if (!validEndpoint(object.spec.controlPlaneEndpoint))
    requireNone([...controlPlaneProblems(object.spec, 'spec'), ...rangeProblems(object.spec, cluster)]);
  const arm = await signIn(run, tools.services);
  await openPass({ run, arm }, tools, (scope) => buildControlPlane(scope, cluster, tools.credentials));
}

function openPass(
  { run, arm }: { run: ControlPlaneRun; arm: Arm },
  { services, engine, takeovers }: Tools,
  work: (scope: Scope) => Promise<void>,
): Promise<void> {
  const { object } = run;
  const owner = services.ownerFor(object, run.ownership);
  const place = aksSiteOf(object, arm, services);
  const { layout } = place;
  return engine.pass(run, { arm, owner }, async (pass, ledger) => {
    await takeovers.ensure(run, {
      layout,
      ledger,
      fromGoProvider: owner.acceptsLegacyTags,
      extensionId: (name: string) => extensionId(place.clusterId, name),
    });
    const vnet = await pass.live.read(VirtualNetwork, layout.vnet);
    const inOurNetwork = !vnet || pass.ownership({ type: VirtualNetwork, id: layout.vnet, needs: [] }, vnet) === 'ours';
    const blueprint = { ...place, object, inOurNetwork, spec: fullSpecOf(object), site: siteOf(layout, owner, ledger) };
    await work({ services, run, arm, pass, ledger, blueprint });
  });
}

async function cleanUp(run: ControlPlaneRun, tools: Tools): Promise<void> {
  const { object, ownership } = run;
  const { services } = tools;
  if (!ownership.confirmed) run.event(ownership.leftBehind(`the AKS cluster ${object.metadata.name}`));
  else {
    const sets = services.pools
      .scaleSetsOf(clusterRefOf(object))
      .filter((each) => hasFinalizer(each, names.POOL_FINALIZER));
    if (sets.length > 0)
      throw new Waiting(
        'WaitingForMachines',
        `Waiting for the AzureMachinePools ${listed(sets.map(({ metadata }) => metadata.name))} to go`,
      );
    for (const pool of services.agentPoolsOf(clusterRefOf(object))) requireUnprotected(pool, 'go with its cluster');
    try {
      const { arm } = await services.access.grant(object);
      await openPass({ run, arm }, tools, deleteResources);
    } catch (error) {
      releaseIfUnbuilt(run, error, mayHaveBuilt);
    }
  }
  await releaseOperatorObjects(run, OPERATOR_KINDS);
  await releaseIdentity(run, services);
}

/** AKS takes the extensions, the pools and the group of the Nodes with the cluster. */
async function deleteResources(scope: Scope): Promise<void> {
  const { run, arm, pass, ledger, blueprint } = scope;
  const withData = run.object.spec.deleteWholeResourceGroup ?? false;
  if (!withData) await requireNoDataInNodeGroup(scope);
  const own = [...networkPlan(blueprint), bareCluster(blueprint), ...present(fleetMember(blueprint))];
  const plan = withLeftovers(own, ledger, AKS_TYPES).filter(({ type }) => type !== AksExtension);
  await deleteCluster({
    run,
    arm,
    pass,
    plan,
    owner: blueprint.site.owner,
    foundations: foundationsOf(blueprint),
    byGroup: false,
    withData,
  });
}

function watchesOf(services: Services): Watch[] {
  const { clusters, controlPlanes, pools, manager } = services;
  const ofCluster = (cluster: Cluster | undefined): ObjectRef[] =>
    cluster ? referenced(cluster, cluster.spec?.controlPlaneRef, AzureManagedControlPlane) : [];
  // Its creation and its deletion wait for its pools.
  const whileWaiting = (pool: KubeObject): ObjectRef[] =>
    ofCluster(labelledCluster(pool, clusters)).filter((ref) => {
      const controlPlane = controlPlanes.get(ref);
      return controlPlane && (isDeleting(controlPlane) || !controlPlane.status?.initialized);
    });
  const gist = changed<KubeObject>((each) => [
    each.metadata.generation,
    each.metadata.labels,
    each.metadata.ownerReferences,
    each.metadata.finalizers,
    isProtected(each),
  ]);
  return [
    watch(
      clusters,
      ofCluster,
      changed(({ spec }) => [spec?.paused, spec?.clusterNetwork]),
    ),
    ...[services.agentPools, pools.machinePools, pools.scaleSets].map((informer: Informer) =>
      watch(informer, whileWaiting, gist),
    ),
    watch(manager.secrets().informer, toController(AzureManagedControlPlane), onlyCreatesAndDeletes),
    ...services.watchCredentialsOf(controlPlanes, (each) => [each]),
  ];
}
