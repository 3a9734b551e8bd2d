import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { BLOCK_MOVE_ANNOTATION, Cluster, Machine, Secret, secretText } from '@pentad/shared-runtime';
import { REGION_WITHOUT_ZONES } from '@pentad/simulator-azure';
import { AzureCluster, AzureClusterIdentity, AzureMachine, AzureMachineTemplate } from '../src/api/resources.ts';
import {
  bringHub,
  cluster,
  compute,
  createWorld,
  EVERYTHING,
  FULL_MACHINE,
  group,
  KEY,
  machine,
  network,
  object,
  OWNER_TAG,
  RESYNC,
  SUBSCRIPTION,
} from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });

test('the default cluster and a worker keep to their budgets of calls, and leave nothing', async () => {
  const world = await createWorld(sandbox, { operationMs: 100, args: ['--debouncing-timer=5m'] });
  const { azure } = world;
  await world.apply(cluster());
  const { spec, status } = await world.ready();
  expect(spec.controlPlaneEndpoint).toEqual({ host: 'demo-6171a3fb.westeurope.cloudapp.azure.com', port: 6443 });
  expect(Object.keys(status.failureDomains)).toEqual(['1', '2', '3']);
  expect(world.names()).toEqual([
    ...['demo', 'demo-controlplane-nsg', 'demo-node-natgw', 'demo-node-nsg', 'demo-node-routetable', 'demo-public-lb'],
    ...['demo-vnet', 'pip-demo-apiserver', 'pip-demo-node-natgw'],
  ]);
  expect(azure.requests.length).toBeLessThanOrEqual(40);
  expect(azure.requests.filter(({ id }) => id.includes('/operations/'))).toHaveLength(azure.operations.length);

  const before = azure.requests.length;
  await world.apply(machine('worker'));
  const worker = await world.ready(AzureMachine, 'worker');
  expect(azure.requests.length - before).toBeLessThanOrEqual(10);
  expect(worker.spec.providerID).toBe(`azure://${compute('virtualMachines/worker')}`);
  expect(worker.status.addresses.map(({ type }) => type)).toEqual(['InternalDNS', 'InternalIP']);
  expect(atob(azure.get(compute('virtualMachines/worker')).properties.osProfile.customData)).toBe('data of worker');

  await world.remove();
  expect(world.names()).toEqual([]);
  expect(azure.writes.filter(({ method }) => method === 'DELETE').map(({ id }) => id.toLowerCase())).toEqual([
    group().toLowerCase(),
  ]);
  expect((await world.get(AzureClusterIdentity, 'identity')).metadata.finalizers).toBeUndefined();
  expect(world.controller.output).not.toContain('the-password');
});

test('a cluster with everything resyncs without a write, passes edits on, and leaves its peer as it was', async () => {
  const world = await createWorld(sandbox, { args: RESYNC });
  const { azure, namespace } = world;
  bringHub(azure);
  const brought = world.snapshot();
  await world.apply(
    cluster({ ...EVERYTHING, additionalTags: { old: '1' } }),
    machine('cp', FULL_MACHINE, { controlPlane: true }),
  );
  const { status } = await world.ready(AzureMachine, 'cp');
  expect(status.addresses.map(({ type }) => type)).toEqual(['InternalDNS', 'InternalIP', 'ExternalIP']);
  expect((await world.ready()).spec.controlPlaneEndpoint.host).toBe('apiserver.demo.capz.io');
  expect(world.names()).toEqual(
    expect.arrayContaining(['hub-link', 'apiserver', 'vault', 'demo-azure-bastion', 'cp_etcd', 'Monitor']),
  );

  const writes = async () => [
    azure.writes.length,
    (await sandbox.audit.writes({ namespace, user: world.controller.user })).length,
  ];
  await world.resynced(/bastionHosts/, /virtualMachines$/);
  const settled = await writes();
  await world.resynced(/bastionHosts/, /virtualMachines$/);
  expect(await writes()).toEqual(settled);

  await world.patch(AzureCluster, 'demo', [
    { op: 'replace', path: '/spec/additionalTags', value: { new: '2' } },
    { op: 'remove', path: '/spec/networkSpec/subnets/1/privateEndpoints' },
  ]);
  await sandbox.eventually(() => {
    for (const id of [
      group(),
      network('virtualNetworks/demo-vnet'),
      network('loadBalancers/demo-internal-lb'),
      compute('virtualMachines/cp'),
    ]) {
      expect(azure.get(id).tags).toMatchObject({ new: '2', [OWNER_TAG]: 'owned' });
      expect(azure.get(id).tags).not.toHaveProperty('old');
    }
    expect(world.names()).not.toContain('vault');
  });
  await world.remove();
  expect(world.snapshot()).toEqual(brought);
});

test('machines side by side get SSH ports of their own, and the last one takes their availability set', async () => {
  const world = await createWorld(sandbox, { operationMs: 50 });
  const names = ['a', 'b', 'c'];
  await world.apply(
    cluster({ location: REGION_WITHOUT_ZONES }),
    ...names.map((name) => machine(name, {}, { controlPlane: true })),
  );
  for (const name of names) await world.ready(AzureMachine, name);
  const { inboundNatRules } = world.azure.get(network('loadBalancers/demo-public-lb')).properties;
  expect(inboundNatRules.map(({ properties }) => properties.frontendPort).sort()).toEqual([22, 2201, 2202]);
  expect(world.azure.requests.filter(({ status }) => status === 409)).toEqual([]);
  await world.remove(Machine, 'a');
  expect(world.names()).toContain('demo_control-plane-as');
  await Promise.all(['b', 'c'].map((name) => world.remove(Machine, name)));
  expect(world.names().filter((name) => !/^(pip-)?demo(-|$)/.test(name))).toEqual([]);
});

test('a dual-stack worker leaves through a load balancer, and its template gets azure.json and a capacity', async () => {
  const world = await createWorld(sandbox);
  const subnets = [{ name: 'nodes', role: 'node', cidrBlocks: ['10.1.0.0/16', '2001:db8:0:1::/64'] }];
  await world.apply(
    cluster({ networkSpec: { vnet: { cidrBlocks: ['10.0.0.0/8', '2001:db8::/56'] }, subnets } }),
    machine('worker'),
  );
  await world.ready(AzureMachine, 'worker');
  const [primary, ipv6] = world.azure.get(network('networkInterfaces/worker-nic')).properties.ipConfigurations;
  expect(primary.properties.loadBalancerBackendAddressPools).toEqual([
    { id: network('loadBalancers/demo/backendAddressPools/demo-outboundBackendPool') },
  ]);
  expect(ipv6.name).toBe('ipConfigv6');

  const config = (name) =>
    sandbox.eventually(async () => JSON.parse(secretText(await world.get(Secret, `${name}-azure-json`), 'azure.json')));
  expect(await config('worker')).toMatchObject({
    subscriptionId: SUBSCRIPTION,
    aadClientSecret: 'the-password',
    loadBalancerName: 'demo',
  });
  const providerID = `${group()}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
  world.azure.put(providerID, { location: 'westeurope', properties: { clientId: 'its-client' } });
  const spec = {
    vmSize: 'standard_d2ps_v5',
    osDisk: {},
    sshPublicKey: KEY,
    identity: 'UserAssigned',
    userAssignedIdentities: [{ providerID }],
  };
  const { apiVersion, kind, metadata } = await world.get(Cluster);
  const ownerReferences = [{ apiVersion, kind, name: 'demo', uid: metadata.uid }];
  await world.apply(object(AzureMachineTemplate, 'pool', { template: { spec } }, { ownerReferences }));
  expect(await config('pool')).toMatchObject({
    useManagedIdentityExtension: true,
    userAssignedIdentityID: 'its-client',
  });
  expect(await config('pool')).not.toHaveProperty('aadClientSecret');
  await sandbox.eventually(async () =>
    expect((await world.get(AzureMachineTemplate, 'pool')).status).toEqual({
      capacity: { cpu: '2', memory: '8Gi' },
      nodeInfo: { architecture: 'arm64', operatingSystem: 'linux' },
    }),
  );
});

test('a paused cluster frees the move and is left alone, and one without a control plane waits for its endpoint', async () => {
  const world = await createWorld(sandbox);
  await world.apply(cluster({ controlPlaneEnabled: false }));
  const waiting = await world.condition(AzureCluster, 'demo', { reason: 'ExternallyManagedControlPlane' });
  expect(waiting.metadata.annotations[BLOCK_MOVE_ANNOTATION]).toBe('true');
  expect(world.names()).not.toContain('demo-public-lb');

  await world.patch(Cluster, 'demo', { spec: { paused: true } });
  const paused = await world.condition(AzureCluster, 'demo', { status: 'True' }, 'Paused');
  expect(paused.metadata.annotations[BLOCK_MOVE_ANNOTATION]).toBeUndefined();
  await world.patch(AzureCluster, 'demo', { spec: { controlPlaneEndpoint: { host: '192.0.2.1', port: 443 } } });
  await world.patch(Cluster, 'demo', { spec: { paused: false } });
  expect((await world.ready()).status.ready).toBe(true);
});
