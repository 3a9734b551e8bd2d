import {
  annotate,
  certificateExpiryGauge,
  hasAnnotation,
  hasFinalizer,
  isDeleting,
  PAUSED,
  pauseReason,
  READY,
  Waiting,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { Cluster, MANAGED_BY_ANNOTATION, ownerOf, waitingForOwner } from '@pentad/shared-runtime/cluster-api';
import { subnetsFor } from '../api/cluster-defaults.ts';
import { clusterSizeProblems, requireNone } from '../api/limits.ts';
import {
  CLUSTER_FINALIZER,
  MACHINE_FINALIZER,
  NETWORK_READY,
  OWNERSHIP_CONFIRMED,
  POOL_FINALIZER,
} from '../api/names.ts';
import type { AzureCluster } from '../api/resources.ts';
import { idIn } from '../arm/id.ts';
import { withLeftovers } from '../engine/leftovers.ts';
import type { Pass } from '../engine/pass.ts';
import { CONDITION_LIST, listed, markProvisioned, showNotes } from '../engine/report.ts';
import { releaseIfUnbuilt } from '../engine/unbuilt.ts';
import { SecurityGroup } from '../resources/security-group.ts';
import { BACKOFF, clusterRefOf, type Services } from '../services.ts';
import { buildCluster } from './build.ts';
import { RULE_ANNOTATIONS, withDefaultRules } from './default-rules.ts';
import { failureDomainsOf, nameApiAddress } from './derived.ts';
import { forgetOriginal, hasOwnNetwork, mayHaveBuilt, requireOwnFoundations, wasBuiltBefore } from './history.ts';
import { refuseNetworkChange } from './network-change.ts';
import { ClusterPasses } from './passes.ts';
import { CLUSTER_TYPES, clusterPlan } from './plan.ts';
import { apiPortOf, appliedRules, foundationsOf, survey, type ClusterScope } from './scope.ts';
import { NETWORK_KINDS, releaseOperatorObjects } from '../cluster/service-operator.ts';
import { releaseIdentity, signIn } from '../identity/sign-in.ts';
import { StrayMachines } from './stray-machines.ts';
import { deleteCluster } from '../cluster/teardown.ts';
import { watchesOf } from './watches.ts';

const CONDITIONS = [
  READY,
  PAUSED,
  NETWORK_READY,
  OWNERSHIP_CONFIRMED,
  ...CLUSTER_TYPES.map(({ condition }) => condition),
];

interface Tools {
  services: Services;
  passes: ClusterPasses;
  strays: StrayMachines;
}

export function azureClusterReconciler(services: Services, concurrency: number): Reconciler<AzureCluster> {
  const { clusters, settings } = services;
  const engine = services.newEngine();
  const tools = { services, passes: new ClusterPasses(services, engine), strays: new StrayMachines(services) };
  return {
    for: services.azureClusters,
    watches: [...watchesOf(services), engine.turns],
    ignore: (object) => hasAnnotation(object, MANAGED_BY_ANNOTATION),
    paused: (object) => pauseReason(object, ownerOf(object, clusters)),
    ownership: { builtBefore: wasBuiltBefore, forget: forgetOriginal, movable: true },
    annotations: RULE_ANNOTATIONS,
    status: { owned: CONDITIONS, lists: [CONDITION_LIST], observedGeneration: false },
    gauges: [certificateExpiryGauge((object) => services.access.certificateExpiry(object))],
    finalizer: { name: CLUSTER_FINALIZER, deferred: true, cleanup: (run) => cleanUp(run, tools) },
    reconcile: (run) => reconcile(run, tools),
    forget: (key) => tools.passes.forget(key),
    concurrency,
    timeoutMs: settings.timeoutMs,
    backoff: BACKOFF,
  };
}

async function reconcile(run: Run<AzureCluster>, { services, passes, strays }: Tools): Promise<void> {
  const { object } = run;
  if (object.status?.ready && !object.status.initialization?.provisioned) {
    markProvisioned(object);
    await run.flush();
  }
  requireNone(clusterSizeProblems(object.spec, 'spec'));
  const cluster = ownerOf(object, services.clusters);
  if (!cluster) throw waitingForOwner(object, [Cluster]);
  const wasBuilt = Boolean(object.spec.networkSpec?.vnet?.id);
  const arm = await signIn(run, services);
  await passes.open(run, arm, async ({ pass, ledger, scope }) => {
    await requireOwnFoundations(run, pass, scope);
    await refuseNetworkChange(arm, scope);
    const { spec } = scope.layout;
    const zones = spec.extendedLocation ? [] : (await services.region(arm, spec.location)).zones;
    (object.status ??= {}).failureDomains = failureDomainsOf(spec, zones);
    const apiPort = apiPortOf(cluster);
    nameApiAddress(scope.layout, cluster.metadata.name, arm.cloud);
    const notes = await addDefaultRules(run, { pass, scope, apiPort });
    notes.push(
      ...(await buildCluster({ run, pass, ledger, blueprint: await survey(pass, scope, { apiPort, zones }) })),
    );
    run.ownership.adopted();
    showNotes(run, wasBuilt ? [...notes, ...(await strays.notes(arm, scope))] : notes);
  });
}

async function addDefaultRules(
  { object, ownership }: Run<AzureCluster>,
  { pass, scope: { layout }, apiPort }: { pass: Pass; scope: ClusterScope; apiPort: number },
): Promise<string[]> {
  const group = subnetsFor(layout.spec.networkSpec.subnets, 'control-plane')[0]?.securityGroup;
  if (!group?.name) return [];
  const live = await pass.live.read(SecurityGroup, idIn(layout.vnetGroup, SecurityGroup, group.name));
  const defaults = withDefaultRules(layout.spec, {
    apiPort,
    live: live?.securityRules ?? [],
    applied: Object.keys(appliedRules(object)[group.name] ?? {}),
    annotations: object.metadata.annotations ?? {},
    inherited: ownership.inherited,
    built: hasOwnNetwork(object),
  });
  if (!defaults) return [];
  group.securityRules = defaults.rules.length > 0 ? defaults.rules : undefined;
  for (const [name, value] of Object.entries(defaults.annotations)) annotate(object, name, value);
  return defaults.notes;
}

async function cleanUp(run: Run<AzureCluster>, tools: Tools): Promise<void> {
  const { object, ownership } = run;
  // They need it to say where their VMs are.
  const machines = [
    ...tools.services.membersOf(clusterRefOf(object)).filter((each) => hasFinalizer(each, MACHINE_FINALIZER)),
    ...tools.services.pools.scaleSetsOf(clusterRefOf(object)).filter((each) => hasFinalizer(each, POOL_FINALIZER)),
  ];
  if (
    machines.length > 0 &&
    tools.services.azureClusterNamed(clusterRefOf(object))?.metadata.uid === object.metadata.uid
  ) {
    const names = listed(machines.map(({ metadata }) => metadata.name).sort());
    throw new Waiting(
      'WaitingForMachines',
      `Waiting for the machines and pools ${names} to go: deleting the Cluster deletes them`,
    );
  }
  if (ownership.confirmed) await deleteResources(run, tools);
  else run.event(ownership.leftBehind(`the resource group ${object.spec.resourceGroup ?? ''} and the network`));
  await releaseOperatorObjects(run, NETWORK_KINDS);
  await releaseIdentity(run, tools.services);
}

async function deleteResources(run: Run<AzureCluster>, { services, passes }: Tools): Promise<void> {
  const cluster = ownerOf(run.object, services.clusters);
  try {
    const { arm } = await services.access.grant(run.object);
    await passes.open(run, arm, async ({ pass, ledger, scope }) => {
      const blueprint = await survey(pass, scope, { apiPort: apiPortOf(cluster), zones: [] });
      const withData = run.object.spec.deleteWholeResourceGroup ?? false;
      await deleteCluster({
        run,
        arm,
        pass,
        withData,
        owner: scope.site.owner,
        plan: withLeftovers(clusterPlan(blueprint), ledger, CLUSTER_TYPES),
        foundations: foundationsOf(scope.layout),
        byGroup: withData || !cluster || isDeleting(cluster),
      });
    });
  } catch (error) {
    releaseIfUnbuilt(run, error, mayHaveBuilt);
  }
}
