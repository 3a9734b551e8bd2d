import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { BLOCK_MOVE_ANNOTATION, Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { REGION_WITHOUT_ZONES } from '@pentad/simulator-azure';
import { apiVersionOf } from '../src/arm/api-versions.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine, AzureMachineTemplate } from '../src/api/resources.ts';
import {
  cluster,
  useWorlds,
  EVERYTHING,
  FULL_MACHINE,
  KEY,
  machine,
  object,
  OWNER_TAG,
  SUBSCRIPTION,
} from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const [createWorld, createPatientWorld] = await Promise.all([
  useWorlds(sandbox),
  useWorlds(sandbox, { args: ['--debouncing-timer=5m'] }),
]);

test.concurrent('the default cluster and a worker keep to their budgets of calls, and leave nothing', async () => {
  const world = await createPatientWorld({ operationMs: 100, subscription: SUBSCRIPTION, owned: false });
  const { azure } = world;
  await world.apply(cluster());
  const { spec, status } = await world.ready();
  expect(spec.controlPlaneEndpoint).toEqual({ host: 'demo-6171a3fb.westeurope.cloudapp.azure.com', port: 6443 });
  expect(Object.keys(status.failureDomains)).toEqual(['1', '2', '3']);
  expect(world.names()).toEqual([
    ...['demo', 'demo-controlplane-nsg', 'demo-node-natgw', 'demo-node-nsg', 'demo-node-routetable', 'demo-public-lb'],
    ...['demo-vnet', 'pip-demo-apiserver', 'pip-demo-node-natgw'],
  ]);
  expect(status.initialization).toEqual({ provisioned: true });
  expect(azure.requests.length).toBeLessThanOrEqual(40);
  expect(azure.requests.filter(({ id }) => id.includes('/operations/'))).toHaveLength(azure.operations.length);

  const before = azure.requests.length;
  await world.apply(machine('worker'));
  const worker = await world.ready(AzureMachine, 'worker');
  expect(azure.requests.length - before).toBeLessThanOrEqual(10);
  expect(worker.spec.providerID).toBe(`azure://${world.compute('virtualMachines/worker')}`);
  expect(worker.status.addresses.map(({ type }) => type)).toEqual(['InternalDNS', 'InternalIP']);
  expect(atob(azure.get(world.compute('virtualMachines/worker')).properties.osProfile.customData)).toBe(
    'data of worker',
  );

  await world.remove();
  expect(world.names()).toEqual([]);
  const deleted = azure.writes.filter(({ method }) => method === 'DELETE').map(({ id }) => id.split('/').pop());
  expect(deleted.sort()).toEqual(['demo', 'worker', 'worker-nic', 'worker_OSDisk']);
  expect(
    azure.requests.filter(({ id, apiVersion }) => !/\/operation/.test(id) && apiVersion !== apiVersionOf(id)),
  ).toEqual([]);
  await sandbox.eventually(async () =>
    expect((await world.get(Secret, 'password')).metadata.finalizers).toBeUndefined(),
  );
  expect((await world.get(AzureClusterIdentity, 'identity')).metadata.finalizers).toBeUndefined();
  expect(world.controller.output).not.toContain('the-password');
});

test.concurrent(
  'a cluster with everything resyncs without a write, passes edits on, and leaves its peer as it was',
  async () => {
    const world = await createWorld();
    const { azure, namespace } = world;
    world.addHub();
    const before = world.snapshot();
    await world.apply(
      cluster({ ...EVERYTHING, additionalTags: { old: '1' } }),
      machine('cp', FULL_MACHINE, { controlPlane: true }),
    );
    const { status } = await world.ready(AzureMachine, 'cp');
    expect(status.addresses.map(({ type }) => type)).toEqual(['InternalDNS', 'InternalIP', 'ExternalIP']);
    expect((await world.ready()).spec.controlPlaneEndpoint.host).toBe('apiserver.demo.capz.io');
    expect(world.names()).toEqual(
      expect.arrayContaining([
        'hub-link',
        'apiserver',
        'vault',
        'demo-azure-bastion',
        'cp_etcd',
        'Monitor',
        'api-link',
      ]),
    );

    const writes = async () => ({
      azure: azure.writes.length,
      kubernetes: (await sandbox.audit.writes({ namespace, user: world.controller.user })).length,
    });
    // The last writes of the build can come late. A resync that wrote would never pass.
    await sandbox.eventually(async () => {
      const settled = await writes();
      await world.reread(/bastionHosts/, /virtualMachines\/cp\/extensions/);
      expect(await writes()).toEqual(settled);
    });

    await world.patch(AzureCluster, 'demo', [
      { op: 'replace', path: '/spec/additionalTags', value: { new: '2' } },
      { op: 'remove', path: '/spec/networkSpec/subnets/1/privateEndpoints' },
    ]);
    await sandbox.eventually(() => {
      for (const id of [
        world.group(),
        world.network('virtualNetworks/demo-vnet'),
        world.network('loadBalancers/demo-internal-lb'),
        world.compute('virtualMachines/cp'),
      ]) {
        expect(azure.get(id).tags).toMatchObject({ new: '2', [OWNER_TAG]: 'owned' });
        expect(azure.get(id).tags).not.toHaveProperty('old');
      }
      expect(world.names()).not.toContain('vault');
    });
    await world.remove();
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent(
  'machines side by side get SSH ports of their own, and the last one takes their availability set',
  async () => {
    const world = await createWorld({ operationMs: 50 });
    const names = ['a', 'b', 'c'];
    await world.apply(
      cluster({ location: REGION_WITHOUT_ZONES }),
      ...names.map((name) => machine(name, {}, { controlPlane: true })),
    );
    for (const name of names) await world.ready(AzureMachine, name);
    const { inboundNatRules } = world.azure.get(world.network('loadBalancers/demo-public-lb')).properties;
    expect(inboundNatRules.map(({ properties }) => properties.frontendPort).sort()).toEqual([22, 2201, 2202]);
    expect(world.azure.requests.filter(({ status }) => status === 409)).toEqual([]);
    await world.remove(Machine, 'a');
    expect(world.names()).toContain('demo_control-plane-as');
    await Promise.all(['b', 'c'].map((name) => world.remove(Machine, name)));
    expect(world.names().filter((name) => !/^(pip-)?demo(-|$)/.test(name))).toEqual([]);
  },
);

test.concurrent(
  'a dual-stack worker leaves through a load balancer, and its template gets azure.json and a capacity',
  async () => {
    const world = await createWorld();
    const subnets = [{ name: 'nodes', role: 'node', cidrBlocks: ['10.1.0.0/16', '2001:db8:0:1::/64'] }];
    await world.apply(
      cluster({ networkSpec: { vnet: { cidrBlocks: ['10.0.0.0/8', '2001:db8::/56'] }, subnets } }),
      machine('worker'),
    );
    await world.ready(AzureMachine, 'worker');
    const [primary, ipv6] = world.azure.get(world.network('networkInterfaces/worker-nic')).properties.ipConfigurations;
    expect(primary.properties.loadBalancerBackendAddressPools).toEqual([
      { id: world.network('loadBalancers/demo/backendAddressPools/demo-outboundBackendPool') },
    ]);
    expect(ipv6.name).toBe('ipConfigv6');

    const config = (name) =>
      sandbox.eventually(async () =>
        JSON.parse(secretText(await world.get(Secret, `${name}-azure-json`), 'azure.json')),
      );
    expect(await config('worker')).toMatchObject({
      subscriptionId: world.subscription,
      aadClientSecret: 'the-password',
      loadBalancerName: 'demo',
    });
    const providerID = `${world.group()}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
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
  },
);

test.concurrent(
  'a paused cluster frees the move and is left alone, and one without a control plane waits for its endpoint',
  async () => {
    const world = await createWorld();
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
  },
);

test.concurrent('a restored azure.json gets its owner back, and goes with it', async () => {
  const world = await createWorld();
  await world.apply(cluster(), machine('worker'));
  const owners = async () => (await world.get(Secret, 'worker-azure-json')).metadata.ownerReferences;
  await sandbox.eventually(async () => expect(await owners()).toHaveLength(1));
  await world.patch(Secret, 'worker-azure-json', { metadata: { ownerReferences: null } });
  await sandbox.eventually(async () =>
    expect(await owners()).toMatchObject([{ kind: 'AzureMachine', name: 'worker' }]),
  );
  await world.remove(Machine, 'worker');
  await world.gone(Secret, 'worker-azure-json');
});

test.concurrent('a subscription that has never been used registers its resource providers', async () => {
  const world = await createWorld({ operationMs: 50 });
  for (const provider of ['Microsoft.Network', 'Microsoft.Compute'])
    world.azure.all.unregister(world.subscription, provider);
  await world.apply(cluster(), machine('worker'));
  await world.ready(AzureMachine, 'worker');
  const registered = world.azure.writes.filter(({ method }) => method === 'POST').map(({ id }) => id.split('/').at(-2));
  expect(new Set(registered)).toEqual(new Set(['Microsoft.Network', 'Microsoft.Compute']));
});

test.concurrent("the API server's own rule and probe are put back", async () => {
  const world = await createWorld();
  await world.apply(cluster());
  await world.ready();
  const built = world.snapshot();
  world.azure.edit(world.network('loadBalancers/demo-public-lb'), ({ loadBalancingRules, probes }) => {
    loadBalancingRules[0].properties.backendPort = 8443;
    probes[0].properties.requestPath = '/';
  });
  const { loadBalancingRules, probes } = built.find(({ name }) => name === 'demo-public-lb').properties;
  await world.poking(() =>
    expect(world.azure.get(world.network('loadBalancers/demo-public-lb')).properties).toMatchObject({
      loadBalancingRules,
      probes,
    }),
  );
  expect(probes[0].properties.probeThreshold).toBe(1);
});

test.concurrent('a Deny and disableSSH each take a default rule away', async () => {
  const world = await createWorld();
  const rules = () =>
    world.azure
      .get(world.network('networkSecurityGroups/demo-controlplane-nsg'))
      .properties.securityRules.map(({ name }) => name);
  await world.apply(cluster());
  await world.ready();
  expect(rules()).toEqual(['allow_ssh', 'allow_apiserver']);
  await world.patch(AzureCluster, 'demo', { spec: { networkSpec: { disableSSH: true } } });
  await sandbox.eventually(() => expect(rules()).toEqual(['allow_apiserver']));
  const value = { name: 'deny_all', description: 'Deny the rest', protocol: '*', priority: 4096, action: 'Deny' };
  await world.patch(AzureCluster, 'demo', [
    { op: 'add', path: '/spec/networkSpec/subnets/0/securityGroup/securityRules/-', value },
  ]);
  await sandbox.eventually(() => expect(rules()).toEqual(['deny_all']));
});
