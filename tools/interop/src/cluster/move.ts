import { isConditionTrue } from '@pentad/shared-runtime';
import { Cluster, isInfrastructureProvisioned, Machine } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import { registerNode } from './infrastructure.ts';
import type { ManagementCluster } from './management-cluster.ts';

/**
 * The real `clusterctl move` of one namespace. That refuses Clusters that are not up, so this waits for them. It gives
 * each Machine a Node in the source's sandbox, where `createKubeconfig` leads by default.
 */
export async function moveClusters(
  source: ManagementCluster,
  target: ManagementCluster,
  namespace: string,
): Promise<void> {
  const { client } = source.sandbox;
  await source.eventually(async () => {
    const machines = await client.list(Machine, { namespace });
    for (const machine of machines) {
      const providerID = valueAt(machine, ['spec', 'providerID']);
      if (typeof providerID === 'string') await registerNode(source.sandbox, machine.metadata, providerID);
    }
    const waiting = [
      ...machines.filter((machine) => !valueAt(machine, ['status', 'nodeRef'])),
      ...(await client.list(Cluster, { namespace })).filter(
        // Core sets the field of that name only for a Cluster with a controlPlaneRef.
        (cluster) =>
          !isInfrastructureProvisioned(cluster) ||
          !isConditionTrue(cluster.status?.conditions, 'ControlPlaneInitialized'),
      ),
    ];
    if (waiting.length > 0) {
      throw new Error(`not up yet: ${waiting.map(({ kind, metadata }) => `${kind} ${metadata.name}`).join(', ')}`);
    }
  });
  await source.clusterctl.run(['move', '--namespace', namespace, '--to-kubeconfig', target.sandbox.kubeconfig]);
}
