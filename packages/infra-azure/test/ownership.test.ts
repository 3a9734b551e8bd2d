// What is particular to Azure. The accidents that all providers share are in tools/accidents.
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, containing, FULL_MACHINE, machine, MARK_TAG, useWorlds } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);
const location = 'westeurope';

/** What the cloud provider makes for a public and an internal Service. */
function addServices({ azure, network }) {
  const address = network('publicIPAddresses/demo-a1b2');
  const frontend = (properties) => ({
    location,
    properties: { frontendIPConfigurations: [{ name: 'a1b2', properties }] },
  });
  azure.put(address, { location, tags: { 'k8s-azure-cluster-name': 'demo', 'k8s-azure-service': 'default/web' } });
  azure.put(network('loadBalancers/demo'), frontend({ publicIPAddress: { id: address } }));
  azure.put(
    network('loadBalancers/demo-internal'),
    frontend({ subnet: { id: network('virtualNetworks/demo-vnet/subnets/demo-node-subnet') } }),
  );
}

test.concurrent.each([
  { holds: "the cloud provider's things", data: false, spec: {}, left: [] },
  { holds: 'a volume', data: true, spec: {}, left: ['demo', 'pvc-1'] },
  { holds: 'a volume, but is to go whole,', data: true, spec: { deleteWholeResourceGroup: true }, left: [] },
])('a group that holds $holds leaves $left', async ({ data, spec, left }) => {
  const world = await createWorld();
  await world.apply(cluster(spec), machine('worker'));
  await world.ready(AzureMachine, 'worker');
  addServices(world);
  if (data) world.azure.put(world.compute('disks/pvc-1'), { location });
  await world.remove();
  expect(world.names()).toEqual(left);
  if (left.length > 0) await world.warning('ResourceGroupKept', 'Microsoft.Compute/disks/pvc-1');
});

test.concurrent(
  'a VM that has lost its AzureMachine is named, and outlives the cluster with what it uses',
  async () => {
    const world = await createWorld();
    await world.apply(cluster(), machine('newer'));
    await world.ready(AzureMachine, 'newer');
    // As after a restore from a backup that is older than the machine.
    await world.watch(false, [AzureMachine]);
    await world.patch(AzureMachine, 'newer', { metadata: { finalizers: null } });
    await world.remove(Machine, 'newer');
    const message = containing('No AzureMachine accounts for the VMs newer');
    await world.poking(async () =>
      expect((await world.get(AzureCluster)).status.conditions).toContainEqual(expect.objectContaining({ message })),
    );
    await world.remove();
    expect(world.names()).toEqual(expect.arrayContaining(['newer', 'newer_OSDisk', 'demo-vnet', 'demo-node-natgw']));
    expect(world.names()).not.toContain('demo-public-lb');
    await world.warning('LeftInUse', 'subnet demo-node-subnet');
  },
);

test.concurrent('a cluster whose group was deleted is built again only when a person says so', async () => {
  const world = await createWorld();
  await world.apply(cluster());
  await world.ready();
  world.azure.delete(world.group());
  await world.poking(async () =>
    expect(JSON.stringify((await world.get(AzureCluster)).status)).toContain('ResourceGroupGone'),
  );
  expect(world.names()).toEqual([]);
  await world.adopt(AzureCluster);
  await world.ready();
  expect(world.names()).toContain('demo-public-lb');
});

test.concurrent("a cluster builds nothing in a group that another shard's write has replaced", async () => {
  const world = await createWorld();
  const { azure } = world;
  const overwrite = () => azure.edit(world.group(), (_, { tags }) => (tags[MARK_TAG] = 'of-the-other-shard'));
  azure.inject(({ method }) => method === 'GET' && azure.get(world.group()) !== undefined, { before: overwrite });
  await world.apply(cluster());
  await world.condition(AzureCluster, 'demo', { reason: 'OwnedByAnotherCluster' });
  await world.remove();
  expect(world.names()).toEqual(['demo']);
});

test.concurrent('a copy of a machine with a VM of its own deletes that alone', async () => {
  const world = await createWorld();
  await world.apply(cluster(), machine('first', {}, { controlPlane: true }));
  const { metadata, spec } = await world.ready(AzureMachine, 'first');
  const before = world.snapshot();
  const [data, copy, owner] = machine('copy', { ...spec, providerID: undefined }, { controlPlane: true });
  Object.assign(copy.metadata, { annotations: metadata.annotations, finalizers: metadata.finalizers });
  await world.apply(data, copy, owner);
  await world.ready(AzureMachine, 'copy');
  await world.remove(Machine, 'copy');
  expect(world.snapshot()).toEqual(before);
});

test.concurrent('a namesake that adopts a cluster and its machine becomes their only owner', async () => {
  const first = await createWorld();
  const manifests = [cluster(), machine('cp', { ...FULL_MACHINE, identity: 'None' }, { controlPlane: true })];
  await first.apply(...manifests);
  await first.ready(AzureMachine, 'cp');
  const names = first.names();
  const second = await createWorld({ subscription: first.subscription });
  await second.apply(...manifests);
  for (const [kind, name] of [
    [AzureCluster, 'demo'],
    [AzureMachine, 'cp'],
  ]) {
    await second.condition(kind, name, { reason: 'OwnedByAnotherCluster', message: containing('pentad/adopt=') });
    await second.adopt(kind, name);
    expect((await second.ready(kind, name)).metadata.annotations).not.toHaveProperty(['pentad/adopt']);
  }
  await first.remove();
  await first.warning('LeftBehind', 'virtual machine cp');
  expect(first.names()).toEqual(names);
  await second.remove();
  expect(second.names()).toEqual([]);
});

test.concurrent(
  'a protected cluster still replaces machines, but loses none to its own deletion, and no load balancer to an edit',
  async () => {
    const world = await createWorld();
    const networkSpec = { nodeOutboundLB: {} };
    await world.apply(
      cluster({ networkSpec }, 'demo', { annotations: { 'pentad/protect': 'true' } }),
      machine('old'),
      machine('new'),
    );
    await Promise.all(['old', 'new'].map((name) => world.ready(AzureMachine, name)));
    await world.remove(Machine, 'old');
    expect(world.names()).not.toContain('old');
    const before = world.snapshot();
    await world.patch(AzureCluster, 'demo', { spec: { networkSpec: { nodeOutboundLB: null } } });
    await world.condition(AzureCluster, 'demo', {
      reason: 'DeletionProtected',
      message: containing('load balancer demo'),
    });
    await world.delete(Cluster);
    await world.condition(AzureMachine, 'new', {
      reason: 'DeletionProtected',
      message: containing('AzureCluster demo'),
    });
    expect(world.snapshot()).toEqual(before);
    await world.annotate(AzureCluster, 'demo', { 'pentad/protect': null });
    await world.gone(Cluster);
    expect(world.names()).toEqual([]);
  },
);
