import { listByResourceGroup } from '@azure/arm-resources/api/resources';
import { Waiting } from '@pentad/shared-runtime';
import { addressOf, sameText } from '../arm/id.ts';
import { listAll } from '../arm/pages.ts';
import type { Listed } from '../cluster/group-contents.ts';
import { listed } from '../engine/report.ts';
import { tagValue } from '../engine/tags.ts';
import { textOf } from '../resources/managed-cluster.ts';
import type { Scope } from './build.ts';
import { bareCluster } from './plan.ts';

const RECHECK_MS = 60_000;
const WITHOUT_DATA = /^Microsoft\.(Network\/|ManagedIdentity\/|Compute\/(virtualMachineScaleSets|availabilitySets)$)/i;

/** Whether something in the group of the Nodes may hold data. What AKS makes for a pool has that pool's tag. */
export function mayHoldData({ id = '', tags }: Listed): boolean {
  return !WITHOUT_DATA.test(addressOf(id).type) && tagValue(tags, 'aks-managed-poolName') === undefined;
}

/** AKS deletes the group of the Nodes with the cluster, so the cluster stays while that holds the disk of a volume. */
export async function requireNoDataInNodeGroup({ arm, pass, blueprint }: Scope): Promise<void> {
  const wanted = bareCluster(blueprint);
  const live = await pass.live.read(wanted.type, wanted.id);
  const group = textOf(live, 'properties.nodeResourceGroup');
  if (!live || !group || pass.ownership(wanted, live) !== 'ours') return;
  if (sameText(live.provisioningState, 'Deleting') || pass.live.operations.find(wanted)?.method === 'DELETE') return;
  const data = await listAll(listByResourceGroup(arm.resources, group), (each) =>
    mayHoldData(each) ? [each.id ?? ''] : [],
  );
  if (data.length === 0) return;
  const names = listed(data.map((id) => id.replace(/.*\/providers\//i, '')));
  const advice = 'move or delete that, or set spec.deleteWholeResourceGroup';
  throw new Waiting(
    'DataInNodeGroup',
    `AKS would delete the resource group ${group}, which holds ${names}: ${advice}`,
    {
      severity: 'Warning',
      retryAfterMs: RECHECK_MS,
    },
  );
}
