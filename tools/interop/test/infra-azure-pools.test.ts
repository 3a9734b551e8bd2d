import { expect, test } from '@jest/globals';
import { useManagementCluster } from '@pentad/interop';
import { isConditionTrue } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { providerDirectory } from '@pentad/toolchain/providers';
import { provider } from './support/azure.ts';

const { agentPool, aks, useWorlds } = await import(`${providerDirectory(provider.name)}/test/world.ts`);
const kindOf = (name) => provider.resources.find(({ kind }) => kind === name);

const cluster = await useManagementCluster({ providers: [provider.name] });
const { sandbox } = cluster;
const createWorld = await useWorlds(sandbox, { args: [] });
const setVersion = (version) => ({ spec: { template: { spec: { version } } } });

async function takeDown(world) {
  await world.delete(Cluster);
  await cluster.eventually(async () => expect(await world.list(Cluster)).toEqual([]));
  expect(world.names()).toEqual([]);
}

test.concurrent('an AKS cluster is initialized, scales, upgrades and leaves nothing', async () => {
  const world = await createWorld();
  world.azure.all.configure({ aksKubeconfig: sandbox.kubeconfigText() });
  await world.apply(aks(), agentPool('system', { mode: 'System' }));
  const nodes = () => world.azure.resources().find(({ id }) => id.endsWith('/agentPools/system')).properties;
  await cluster.eventually(async () => {
    const { spec, status } = await world.get(Cluster);
    expect(status.initialization).toEqual({ infrastructureProvisioned: true, controlPlaneInitialized: true });
    expect({
      port: spec.controlPlaneEndpoint?.port,
      available: isConditionTrue(status.conditions, 'ControlPlaneAvailable'),
    }).toEqual({ port: 443, available: true });
  });
  await world.patch(MachinePool, 'system', { spec: { ...setVersion('v1.35.0').spec, replicas: 2 } });
  await world.patch(kindOf('AzureManagedControlPlane'), 'demo', { spec: { version: 'v1.35.0' } });
  await cluster.eventually(async () => {
    expect(nodes()).toMatchObject({ count: 2, currentOrchestratorVersion: '1.35.0' });
    expect((await world.get(MachinePool, 'system')).spec.providerIDList).toHaveLength(2);
  });
  await takeDown(world);
});
