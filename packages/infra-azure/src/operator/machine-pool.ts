import {
  annotate,
  beside,
  changed,
  defineKind,
  isDeleting,
  isKindNotServed,
  pauseReason,
  Stalled,
  Waiting,
  watch,
  type Client,
  type KubeObject,
  type Reconciler,
  type Requeue,
  type Run,
} from '@pentad/shared-runtime';
import {
  indexByCluster,
  MachinePool,
  ownerOf,
  referenced,
  REPLICAS_MANAGED_BY_ANNOTATION,
  waitingForOwner,
  type Cluster,
  type WorkloadClients,
} from '@pentad/shared-runtime/cluster-api';
import { formatBytes, MIB, valueAt } from '@pentad/shared-runtime/data';
import { AKS_PREFIX } from '../api/names.ts';
import { AzureASOManagedControlPlane, AzureASOManagedMachinePool } from '../api/operator-resources.ts';
import { requireUnprotectedAtEnd } from '../cluster/protection.ts';
import { OperatorCluster, OperatorPool } from '../cluster/service-operator.ts';
import { markProvisioned } from '../engine/report.ts';
import { editMachinePool, hasOutsideReplicas } from '../pools/machine-pool.ts';
import type { Services } from '../services.ts';
import { Applier } from './applier.ts';
import { deleteResources, embedding, EMBEDDING_FINALIZER, requireKind } from './common.ts';
import { fillAgentPool, manifestsOf, requireManifest, scalesItself, type Manifest } from './manifests.ts';

type PoolRun = Run<AzureASOManagedMachinePool>;

const Node = defineKind<KubeObject & { spec?: { providerID?: string } }>({
  apiVersion: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
});
const RELIST_MS = 60_000;
/** AKS allows 1,000 Nodes in a pool, and up to twice that in an upgrade. Each has 10 KB or more. */
const NODE_PAGES = { pageSize: 50, maxPages: 50 };
const MAX_ID_BYTES = 2 * MIB;
const BY_AKS = 'aks';

export function operatorPoolReconciler(
  services: Services,
  concurrency: number,
): Reconciler<AzureASOManagedMachinePool> {
  const { manager, clusters, pools } = services;
  const applier = new Applier(services, AzureASOManagedMachinePool);
  const informer = manager.informer(AzureASOManagedMachinePool);
  const poolsOf = indexByCluster(informer);
  const workloads = manager.workloadClients();
  return {
    ...embedding(applier, concurrency),
    for: informer,
    watches: [
      ...applier.watches,
      watch(
        pools.machinePools,
        (each) => referenced(each, each.spec.template.spec.infrastructureRef, AzureASOManagedMachinePool),
        changed(({ spec, metadata }) => [spec.replicas, spec.template.spec.version, metadata.annotations]),
      ),
      watch(
        clusters,
        ({ metadata }) => poolsOf(metadata),
        changed((each) => [each.spec?.paused, isDeleting(each), each.status?.initialization]),
      ),
    ],
    paused: (pool) => pauseReason(pool, pools.clusterOf(pool)),
    finalizer: {
      name: EMBEDDING_FINALIZER,
      deferred: true,
      async cleanup(run) {
        if (!run.ownership.confirmed) return deleteResources(run, applier);
        for (const each of applier.protectors(run.object))
          await requireUnprotectedAtEnd(run.client, each, { endsWith: [] });
        const cluster = pools.clusterOf(run.object);
        // AKS refuses to lose its last pool, and takes them all with the cluster.
        return applier.deleteAll(run, !cluster || isDeleting(cluster) ? OperatorPool : undefined);
      },
    },
    async reconcile(run) {
      const { object } = run;
      if (object.status?.ready) markProvisioned(object);
      const [machinePool, cluster] = [ownerOf(object, pools.machinePools), pools.clusterOf(object)];
      if (!machinePool || !cluster) throw waitingForOwner(object, [MachinePool]);
      requireKind(cluster, cluster.spec?.controlPlaneRef, AzureASOManagedControlPlane);
      await run.addFinalizer();
      const manifests = manifestsOf(object);
      const owner = await markAutoscaling(run, machinePool, requireManifest(manifests, OperatorPool));
      const manifest = fillAgentPool(manifests, owner, await hasCount(run, requireManifest(manifests, OperatorPool)));
      const live = (await applier.converge(run, manifests)).get(manifest) ?? object;
      return run.announce ? undefined : showNodes(run, { live, machinePool: owner, cluster }, workloads);
    },
  };
}

async function hasCount({ object, client }: PoolRun, manifest: Manifest): Promise<boolean> {
  try {
    const live = await client.find(await client.discover(manifest), beside(object, manifest.metadata.name));
    return valueAt(live, ['status', 'count']) !== undefined;
  } catch (error) {
    if (!isKindNotServed(error)) throw error;
    return false;
  }
}

/** Gives the MachinePool as it is afterwards. */
async function markAutoscaling(
  { client }: PoolRun,
  machinePool: MachinePool,
  manifest: Manifest,
): Promise<MachinePool> {
  const manager = machinePool.metadata.annotations?.[REPLICAS_MANAGED_BY_ANNOTATION];
  if (scalesItself(manifest) && manager && manager !== BY_AKS) {
    throw new Stalled(
      'InvalidSpec',
      `The MachinePool's replicas are managed by ${manager}: turn enableAutoScaling off, or remove that annotation`,
    );
  }
  const wanted = scalesItself(manifest) ? BY_AKS : manager === BY_AKS ? undefined : manager;
  if (wanted === manager) return machinePool;
  await editMachinePool(client, machinePool, (copy) => annotate(copy, REPLICAS_MANAGED_BY_ANNOTATION, wanted));
  return client.get(MachinePool, machinePool.metadata);
}

/** We call Azure for nothing here, so the IDs come from the Nodes. */
async function showNodes(
  run: PoolRun,
  { live, machinePool, cluster }: { live: KubeObject; machinePool: MachinePool; cluster: Cluster },
  workloads: WorkloadClients,
): Promise<Requeue | undefined> {
  const { object, client } = run;
  const count = Number(valueAt(live, ['status', 'count']) ?? 0);
  (object.status ??= {}).replicas = count;
  if (hasOutsideReplicas(machinePool))
    await editMachinePool(client, machinePool, ({ spec }) => (spec.replicas = count));
  const textAt = (holder: unknown, ...path: string[]): string =>
    [valueAt(holder, path)].find((each) => typeof each === 'string') ?? '';
  const clusters = await client.discover({ apiVersion: live.apiVersion, kind: OperatorCluster.kind });
  const parent = textAt(live, 'spec', 'owner', 'name');
  const group = parent && textAt(await client.find(clusters, beside(live, parent)), 'status', 'nodeResourceGroup');
  const labelValue = (text: string): string => text.slice(0, 63).replace(/[^a-z\d]+$/i, '');
  const matchLabels = {
    [`${AKS_PREFIX}/agentpool`]: labelValue(textAt(live, 'spec', 'azureName') || live.metadata.name),
    ...(group && { [`${AKS_PREFIX}/cluster`]: labelValue(group) }),
  };
  const workload = await workloads.get(cluster.metadata, run.signal);
  const ids = await providerIdsOf(workload, matchLabels);
  if (ids.includes(''))
    throw new Waiting('NodeProvisioning', 'Waiting for each Node to get its provider ID', {
      retryAfterMs: RELIST_MS / 4,
    });
  object.spec.providerIDList = ids.length > 0 ? ids.sort() : undefined;
  markProvisioned(object);
  return ids.length !== count || hasOutsideReplicas(machinePool) ? { requeueAfterMs: RELIST_MS } : undefined;
}

async function providerIdsOf(workload: Client, matchLabels: Record<string, string>): Promise<string[]> {
  const ids = [];
  let bytes = 0;
  for await (const { items } of workload.pages(Node, { labels: { matchLabels }, ...NODE_PAGES })) {
    const more = items.map(({ spec }) => spec?.providerID ?? '');
    if ((bytes += JSON.stringify(more).length) > MAX_ID_BYTES)
      throw new Error(`the Nodes' provider IDs are longer than the limit of ${formatBytes(MAX_ID_BYTES)}`);
    ids.push(...more);
  }
  return ids;
}
