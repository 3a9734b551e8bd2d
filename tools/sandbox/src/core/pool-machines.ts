import { beside, controllerReference, isDeleting, type Run } from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, Machine, type MachinePool } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import { textField, type Provided } from './contract.ts';
import { createHeld } from './finalizers.ts';
import { POOL_NAME_LABEL, type References } from './references.ts';

/** On a pool's Machine, or in the pool's template: `True` (the default), `False`, or `ConnectionDown`. */
const NODE_ANNOTATION = 'sandbox/node-ready';
const DRAIN_HOOK = 'pre-drain.delete.hook.machine.cluster.x-k8s.io';

export const NODE_READY = 'NodeReady';

/** Gives each of the objects that a pool's infrastructure has for its instances a Machine of the same name. */
export async function makePoolMachines(
  run: Run<MachinePool>,
  infrastructure: Provided,
  references: References,
): Promise<void> {
  const { object: pool, client } = run;
  const kind = textField(infrastructure, 'status.infrastructureMachineKind');
  const apiGroup = pool.spec.template.spec.infrastructureRef?.apiGroup;
  if (!kind || !apiGroup) return;
  const { clusterName } = pool.spec;
  const labels = { [CLUSTER_NAME_LABEL]: clusterName, [POOL_NAME_LABEL]: pool.metadata.name };
  const annotations = valueAt(pool, ['spec', 'template', 'metadata', 'annotations']) as
    Record<string, string> | undefined;
  for (const member of references.membersOf(pool, { apiGroup, kind })) {
    const ref = beside(pool, member.metadata.name);
    if (isDeleting(member) || references.hasMachine(ref)) continue;
    await createHeld(client, Machine, {
      metadata: { ...ref, labels, annotations, ownerReferences: [controllerReference(pool)] },
      spec: { clusterName, bootstrap: { dataSecretName: '' }, infrastructureRef: { apiGroup, kind, name: ref.name } },
    });
  }
}

/** Nothing boots, so a pool's Machine is given a Node once it is provisioned. */
export function showNode({ object: machine, conditions }: Run<Machine>): void {
  const { labels, annotations, name } = machine.metadata;
  if (!labels?.[POOL_NAME_LABEL] || !machine.status?.initialization?.infrastructureProvisioned) return;
  const wanted = annotations?.[NODE_ANNOTATION] ?? 'True';
  machine.status.nodeRef = { name };
  if (wanted === 'True') conditions.setTrue(NODE_READY);
  else if (wanted === 'False') conditions.set({ type: NODE_READY, status: 'False', reason: 'NodeNotReady' });
  else conditions.set({ type: NODE_READY, status: 'Unknown', reason: 'ConnectionDown' });
}

export function isDrainHeld({ metadata }: Machine | MachinePool): boolean {
  return Object.keys(metadata.annotations ?? {}).some((name) => name.startsWith(DRAIN_HOOK));
}
