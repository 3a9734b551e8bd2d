import { list as listSets } from '@azure/arm-compute/api/virtualMachineScaleSets';
import { list as listInstances } from '@azure/arm-compute/api/virtualMachineScaleSetVMs';
import { annotate, Waiting, type Run } from '@pentad/shared-runtime';
import { REPLICAS_MANAGED_BY_ANNOTATION, type MachinePool } from '@pentad/shared-runtime/cluster-api';
import { isJsonObject, valueAt } from '@pentad/shared-runtime/data';
import { agentPoolName, countOf, poolBody } from '../aks/pool-body.ts';
import type { AksSite } from '../aks/site.ts';
import { differingAt, keptUp } from '../aks/updates.ts';
import type { AzureManagedControlPlane, AzureManagedMachinePool } from '../api/aks-resources.ts';
import { isNewer, newest } from '../api/versions.ts';
import type { Arm } from '../arm/arm.ts';
import { idIn, sameText } from '../arm/id.ts';
import { itemsOf, listAll } from '../arm/pages.ts';
import { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import { markProvisioned, requireDone, showNotes, showSteps } from '../engine/report.ts';
import { describe, type Wanted } from '../engine/resource.ts';
import { tagValue } from '../engine/tags.ts';
import { editMachinePool } from '../pools/machine-pool.ts';
import { AgentPool, agentPoolAt, textOf, type WireModel } from '../resources/managed-cluster.ts';
import { providerIdOf } from '../vm/names.ts';

export const RELIST_MS = 60_000;
const MUTABLE = [
  'mode',
  'enableAutoScaling',
  'minCount',
  'maxCount',
  'nodeLabels',
  'nodeTaints',
  'tags',
  'scaleDownMode',
].map((name) => `properties.${name}`);

export interface Scope extends AksSite {
  run: Run<AzureManagedMachinePool>;
  arm: Arm;
  pass: Pass;
  controlPlane: AzureManagedControlPlane;
  /** The AKS cluster, which is the control plane's. */
  cluster: WireModel;
}

/** One that came with the cluster is in the control plane's ledger. Any other that we did not make is someone's own. */
export function barePool({
  run: { object, ownership },
  controlPlane,
  clusterId,
  apiVersion,
}: Scope): Wanted<WireModel> {
  const id = idIn(clusterId, AgentPool, agentPoolName(object));
  return {
    type: agentPoolAt(apiVersion),
    id,
    needs: [],
    owns: () => ownership.inherited || ownership.adopting || new Ledger(controlPlane).has(id),
  };
}

/** The last list of a pool's VMs: of which reading of the pool, and when. */
export type Listed = WeakMap<WireModel, number>;

export async function buildPool(scope: Scope, machinePool: MachinePool, listed: Listed): Promise<void> {
  const { run, pass, layout, controlPlane, cluster } = scope;
  const { object: pool } = run;
  pool.spec.subnetName ||= layout.spec.networkSpec.subnets[0]?.name;
  const bare = barePool(scope);
  const found = await pass.live.read(bare.type, bare.id);
  if (found && pass.ownership(bare, found) !== 'ours')
    throw run.ownership.refusal(`The ${describe(bare)}`, 'NameTaken');
  const asked = newest(machinePool.spec.template.spec.version, controlPlane.status?.autoUpgradeVersion);
  // In a preview the control plane's upgrade has only been announced.
  const allowed = newest(
    textOf(cluster, 'properties.currentKubernetesVersion'),
    run.announce && controlPlane.spec.version,
  );
  const isAhead = isNewer(asked, allowed);
  const early = new Waiting(
    'WaitingForControlPlane',
    `Waiting for the control plane, which runs ${allowed ?? ''}, to reach ${asked ?? ''}`,
    { retryAfterMs: RELIST_MS },
  );
  if (isAhead && !found) throw early;

  const running = (live?: WireModel): string | undefined => textOf(live, 'properties.currentOrchestratorVersion');
  const version = (live?: WireModel): string | undefined => newest(isAhead ? undefined : asked, running(live));
  const json = (live?: WireModel): WireModel['json'] =>
    poolBody(pool, { layout, live, count: countOf(pool, machinePool, live), version: version(live) });
  const kept = keptUp(pool, {
    key: 'pool',
    fingerprint: poolBody(pool, { layout }),
    body: (live) => ({ json: json(live) }),
    differences(live) {
      const wanted = json(live);
      const count = differingAt(['properties.count'], live, wanted).map(
        () => `the count ${countOf(pool, machinePool, live)}`,
      );
      return [
        ...differingAt(MUTABLE, live, wanted),
        ...count,
        ...(isNewer(version(live), running(live)) ? [`the version ${asked ?? ''}`] : []),
      ];
    },
  });
  const wanted = { ...bare, ...kept };
  await editMachinePool(run.client, machinePool, (copy) =>
    annotate(copy, REPLICAS_MANAGED_BY_ANNOTATION, pool.spec.scaling && 'true'),
  );
  const progress = await pass.build([wanted], { wanted: {}, applied: {} });
  showSteps(run, progress, 'build');
  const live = await pass.live.read(bare.type, bare.id);
  const isDone = progress.get(wanted)?.is === 'done';
  if (isDone) kept.note(live);
  if (live && !run.announce && (isDone || pool.status?.ready)) await showNodes(scope, { live, machinePool, listed });
  requireDone(run, progress, 'build');
  if (isAhead) throw early;
  run.ownership.adopted();
  showNotes(run, pass.notes);
}

/** It stays `ready` through updates, since Cluster API would stop copying the list. */
async function showNodes(
  { run, arm, cluster }: Scope,
  { live, machinePool, listed }: { live: WireModel; machinePool: MachinePool; listed: Listed },
): Promise<void> {
  const { object: pool, signal: abortSignal } = run;
  const { properties } = live.json;
  if (pool.spec.scaling && isJsonObject(properties) && valueAt(properties, ['enableAutoScaling'])) {
    await editMachinePool(run.client, machinePool, ({ spec }) => (spec.replicas = countOf(pool, machinePool, live)));
  }
  if (run.clock.now() - (listed.get(live) ?? -Infinity) < RELIST_MS) return;
  const group = textOf(cluster, 'properties.nodeResourceGroup') ?? '';
  const [setName] = await listAll(listSets(arm.compute, group, { abortSignal }), ({ name, tags }) =>
    sameText(tagValue(tags, 'aks-managed-poolName') ?? tagValue(tags, 'poolName'), agentPoolName(pool)) ? [name] : [],
  );
  if (!setName)
    throw new Waiting('Creating', `Waiting for the pool's scale set to appear in ${group}`, {
      retryAfterMs: RELIST_MS,
    });
  const ids = await Array.fromAsync(
    itemsOf(listInstances(arm.compute, group, setName, { abortSignal })),
    ({ id = '' }) => providerIdOf(id),
  );
  listed.set(live, run.clock.now());
  pool.spec.providerIDList = ids.length > 0 ? ids.sort() : undefined;
  markProvisioned(pool);
  (pool.status ??= {}).replicas = ids.length;
}
