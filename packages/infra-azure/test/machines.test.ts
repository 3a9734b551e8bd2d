import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, containing, useWorlds, machine } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);
const world = await createWorld();
const { azure } = world;
await world.apply(cluster({ networkSpec: { disableSSH: true } }));
await world.ready();

const poking = (name, check) => world.poking(check, name);
const poolsOf = ({ azure, network }, name) =>
  azure
    .get(network(`networkInterfaces/${name}-nic`))
    .properties.ipConfigurations[0].properties.loadBalancerBackendAddressPools.map(({ id }) => id.split('/').pop());
const partsOf = (name) => world.names().filter((each) => each.startsWith(name));

test.concurrent('a VM that is refused for quota takes its interface out of the pool until it is accepted', async () => {
  const world = await createWorld();
  const { azure } = world;
  const pools = () =>
    azure.get(world.network('networkInterfaces/quota-nic')).properties.ipConfigurations[0].properties
      .loadBalancerBackendAddressPools;
  azure.configure({ coreQuota: 0 });
  await world.apply(cluster(), machine('quota', {}, { controlPlane: true }));
  await world.condition(AzureMachine, 'quota', { message: containing('quota') });
  await sandbox.eventually(() => expect(pools()).toEqual([]));
  azure.configure({ coreQuota: Infinity });
  await world.ready(AzureMachine, 'quota');
  expect(pools()).toHaveLength(1);
});

test.concurrent('disableSSH leaves out the NAT rule and the security rule', async () => {
  await world.apply(machine('quiet', {}, { controlPlane: true }));
  await world.ready(AzureMachine, 'quiet');
  expect(azure.get(world.network('loadBalancers/demo-public-lb')).properties.inboundNatRules).toEqual([]);
  const { securityRules } = azure.get(world.network('networkSecurityGroups/demo-controlplane-nsg')).properties;
  expect(securityRules.map(({ name }) => name)).toEqual(['allow_apiserver']);
});

test.concurrent.each([
  ['closed', { vmSize: 'Standard_NC4as_T4_v3' }, 'SizeNotAvailable', 'zone 2 of westeurope, only in 1'],
  [
    'unknown',
    { vmSize: 'Standard_Z9' },
    'InvalidConfiguration',
    'no VM size Standard_Z9 in westeurope: replace the Machine',
  ],
  ['small', { vmSize: 'Standard_B1ls' }, 'CreateError', 'fewer than 2 vCPUs: replace the Machine'],
])('a size that is %s is reported before anything is made', async (name, spec, reason, words) => {
  await world.apply(machine(name, spec, { failureDomain: '2' }));
  await world.condition(AzureMachine, name, { reason, message: containing(words) });
  expect(partsOf(name)).toEqual([]);
});

test.concurrent(
  'a machine names the subnet and the bootstrap Secret that it lacks, and goes on when they are there',
  async () => {
    const [data, ...objects] = machine('astray', { subnetName: 'extra' });
    await world.apply(objects);
    const message = containing('no subnet extra: add it to the AzureCluster');
    await world.condition(AzureMachine, 'astray', { reason: 'SubnetUnknown', message });
    expect(partsOf('astray')).toEqual([]);
    azure.put(world.network('virtualNetworks/demo-vnet/subnets/extra'), {
      properties: { addressPrefix: '10.9.0.0/16' },
    });
    await world.condition(AzureMachine, 'astray', { message: containing('astray-data does not exist: fix it') });
    await world.apply(data);
    await world.ready(AzureMachine, 'astray');
  },
);

test.concurrent('a spot VM whose allocation fails is not ready, and can still be deleted', async () => {
  azure.inject(
    { method: 'PUT', id: /virtualMachines\/spot$/ },
    { failOperation: 'OverconstrainedZonalAllocationRequest' },
    Infinity,
  );
  await world.apply(machine('spot', { spotVMOptions: { maxPrice: '40m' } }));
  const { status } = await world.condition(AzureMachine, 'spot', { message: containing('Overconstrained') });
  expect(status.ready).toBeUndefined();
  expect(azure.get(world.compute('virtualMachines/spot')).properties).toMatchObject({
    priority: 'Spot',
    billingProfile: { maxPrice: 0.04 },
  });
  await world.remove(Machine, 'spot');
  expect(partsOf('spot')).toEqual([]);
});

test.concurrent(
  'a machine whose role has a scope that Azure denies, or whose disk has an impossible name, can be deleted',
  async () => {
    azure.all.inject(
      { id: /^\/subscriptions\/theirs/ },
      { refuse: { status: 403, code: 'AuthorizationFailed' } },
      Infinity,
    );
    await world.apply(
      machine('odd-role', {
        identity: 'SystemAssigned',
        systemAssignedIdentityRole: { scope: '/subscriptions/theirs' },
      }),
      machine('odd-disk', { dataDisks: [{ nameSuffix: 'a#b', diskSizeGB: 8 }] }),
    );
    await world.condition(AzureMachine, 'odd-role', { message: containing('AuthorizationFailed') });
    await world.remove(Machine, 'odd-role');
    await world.condition(AzureMachine, 'odd-disk', { reason: 'InvalidName' });
    await world.remove(Machine, 'odd-disk');
    expect(partsOf('odd')).toEqual([]);
  },
);

test.concurrent('a disk that still names its deleted VM is waited for, not left behind', async () => {
  await world.apply(machine('slow'));
  await world.ready(AzureMachine, 'slow');
  const attach = (managedBy) => azure.put(world.compute('disks/slow_OSDisk'), { managedBy });
  azure.inject({ method: 'GET', id: /slow_OSDisk/ }, { before: () => attach(world.compute('virtualMachines/SLOW')) });
  azure.inject({ method: 'DELETE', id: /slow_OSDisk/ }, { before: () => attach(undefined) });
  await world.remove(Machine, 'slow');
  expect(partsOf('slow')).toEqual([]);
});

test.concurrent(
  'a VM that is removed by hand fails its machine, is never made again, and its remains are cleaned up',
  async () => {
    await world.apply(machine('lost', { identity: 'SystemAssigned' }));
    const { spec } = await world.ready(AzureMachine, 'lost');
    const role = `${world.group()}/providers/Microsoft.Authorization/roleAssignments/${spec.systemAssignedIdentityRole.name}`;
    expect(azure.get(role)).toBeDefined();
    azure.delete(world.compute('virtualMachines/lost'));
    await poking('lost', async () => (await world.get(AzureMachine, 'lost')).status.vmState === 'Deleted');
    const { status } = await world.condition(AzureMachine, 'lost', { reason: 'UpdateError' });
    expect(status).toMatchObject({ ready: false, vmState: 'Deleted', failureReason: 'UpdateError' });
    expect(partsOf('lost')).toEqual(['lost-nic', 'lost_OSDisk']);
    await world.remove(Machine, 'lost');
    expect(partsOf('lost')).toEqual([]);
    expect(azure.get(role)).toBeUndefined();
  },
);

test.concurrent("a machine's addresses have a cap, which spares each interface's first", async () => {
  await world.apply(machine('crowded', { networkInterfaces: [{ privateIPConfigs: 200 }, { privateIPConfigs: 2 }] }));
  const { addresses } = (await world.ready(AzureMachine, 'crowded')).status;
  const nics = azure.resources().filter(({ id }) => id.includes('/networkInterfaces/crowded'));
  const firsts = nics.map(({ properties }) => properties.ipConfigurations[0].properties.privateIPAddress);
  expect(firsts).toHaveLength(2);
  expect(addresses).toHaveLength(128);
  expect(addresses.map(({ address }) => address)).toEqual(expect.arrayContaining(firsts));
});

test.concurrent(
  'a Windows machine gets a short name, its interfaces, an Ultra disk, a plan and the bootstrap extension',
  async () => {
    const spec = {
      osDisk: { osType: 'Windows' },
      image: { marketplace: { publisher: 'p', offer: 'o', sku: 's', version: '1', thirdPartyImage: true } },
      networkInterfaces: [{ privateIPConfigs: 2 }, { subnetName: 'demo-controlplane-subnet' }],
      dataDisks: [{ nameSuffix: 'fast', diskSizeGB: 8, managedDisk: { storageAccountType: 'UltraSSD_LRS' } }],
      securityProfile: { securityType: 'TrustedLaunch', uefiSettings: { vTpmEnabled: true } },
      disableVMBootstrapExtension: false,
    };
    await world.apply(machine('windowsw-pool-abcde', spec, { failureDomain: '3' }));
    expect((await world.ready(AzureMachine, 'windowsw-pool-abcde')).status).toMatchObject({
      failureDomain: '3',
      initialization: { provisioned: true },
    });
    expect(partsOf('windowsw')).toEqual(
      ['', '-nic-0', '-nic-1', '_OSDisk', '_fast'].map((suffix) => `windowsw-abcde${suffix}`),
    );
    expect(azure.get(world.compute('virtualMachines/windowsw-abcde'))).toMatchObject({
      zones: ['3'],
      plan: { name: 's', product: 'o', publisher: 'p' },
      properties: { additionalCapabilities: { ultraSSDEnabled: true }, securityProfile: spec.securityProfile },
    });
    expect(world.names()).toContain('CAPZ.Windows.Bootstrapping');
  },
);

test.concurrent('control plane machines come up with and without a public IP, whichever is first', async () => {
  const [pool, outbound] = ['demo-public-lb-backendPool', 'demo-public-lb-backendPool-outbound'];
  const build = async (...names) => {
    const world = await createWorld();
    await world.apply(cluster());
    for (const name of names) {
      await world.apply(machine(name, { allocatePublicIP: name === 'public' }, { controlPlane: true }));
      await world.ready(AzureMachine, name);
    }
    await world.reread(/demo-public-lb$/);
    const { outboundRules } = world.azure.get(world.network('loadBalancers/demo-public-lb')).properties;
    const { addresses, conditions } = (await world.get(AzureMachine, 'public')).status;
    return {
      public: poolsOf(world, 'public'),
      plain: poolsOf(world, 'plain'),
      wayOut: outboundRules[0].properties.backendAddressPool.id.split('/').pop(),
      hasAddress: addresses.some(({ type }) => type === 'ExternalIP'),
      note: conditions.find(({ type }) => type === 'Ready').message,
    };
  };
  const [publicFirst, plainFirst] = await Promise.all([build('public', 'plain'), build('plain', 'public')]);
  expect(publicFirst).toEqual({ public: [pool], plain: [pool, outbound], wayOut: outbound, hasAddress: true });
  expect(plainFirst).toEqual({
    public: [pool],
    plain: [pool],
    wayOut: pool,
    hasAddress: false,
    note: containing('has no public IP'),
  });
});

test.concurrent(
  "a failed extension's error stays in a condition while it is tried again, though its VM has failed too",
  async () => {
    const lift = azure.inject(
      { method: 'PUT', id: /unjoined\/extensions/ },
      { failOperation: 'VMExtensionProvisioningError' },
      Infinity,
    );
    await world.apply(machine('unjoined', { disableVMBootstrapExtension: false }));
    await sandbox.eventually(() => azure.writes.filter(({ id }) => id.includes('unjoined/extensions')).length >= 2);
    await world.condition(
      AzureMachine,
      'unjoined',
      { message: containing('VMExtensionProvisioningError') },
      'BootstrapSucceeded',
    );
    lift();
    expect((await world.ready(AzureMachine, 'unjoined')).status.vmState).toBe('Succeeded');
    expect(azure.writes.filter(({ id }) => id.endsWith('/unjoined'))).toHaveLength(1);
  },
);

test.concurrent('a VM that is slow to boot keeps its load balancer, and is given time', async () => {
  const world = await createWorld({ operationMs: 100 });
  const { azure } = world;
  azure.inject({ method: 'PUT', id: /virtualMachines\/late$/ }, { failOperation: 'OSProvisioningTimedOut' }, Infinity);
  await world.apply(cluster(), machine('late', {}, { controlPlane: true }));
  await world.condition(AzureMachine, 'late', { message: containing('OSProvisioningTimedOut') });
  const from = azure.requests.length;
  await world.poking(() => azure.requests.slice(from).filter(({ id }) => id.endsWith('/late-nic')).length >= 4);
  expect(poolsOf(world, 'late')).toHaveLength(1);
  expect(azure.writes.filter(({ id }) => id.endsWith('/virtualMachines/late'))).toHaveLength(1);
});

test.concurrent('edits of extensions are applied, and one of vmSize is shown until the VM has that size', async () => {
  const extension = (name, more) => ({ name, publisher: 'Example', version: '1.0', ...more });
  const vm = world.compute('virtualMachines/edited');
  await world.apply(machine('edited', { vmExtensions: [extension('Kept'), extension('Dropped')] }));
  await world.ready(AzureMachine, 'edited');
  const vmExtensions = [extension('Kept', { protectedSettings: { key: 'new' } })];
  await world.patch(AzureMachine, 'edited', { spec: { vmSize: 'Standard_D4s_v3', vmExtensions } });
  const message = containing('has the size Standard_D2s_v3, not Standard_D4s_v3');
  await world.condition(AzureMachine, 'edited', { status: 'True', reason: 'NeedsAttention', message });
  expect(azure.get(`${vm}/extensions/Kept`).properties.protectedSettings).toEqual({ key: 'new' });
  expect(azure.get(`${vm}/extensions/Dropped`)).toBeUndefined();
  const { stdout } = await sandbox.kubectl(['get', 'azuremachine', 'edited', '-n', world.namespace]);
  expect(stdout).toMatch(/NeedsAttention +The virtual machine edited has the size/);

  azure.edit(vm, ({ hardwareProfile }) => (hardwareProfile.vmSize = 'Standard_D4s_v3'));
  await poking('edited', async () =>
    expect((await world.get(AzureMachine, 'edited')).status.conditions).toContainEqual({
      type: 'Ready',
      status: 'True',
      lastTransitionTime: expect.any(String),
    }),
  );
});

test.concurrent("a system-assigned role covers the cluster's groups, and no more", async () => {
  // With no label at first, admission cannot find the groups, and the controller has to.
  const world = await createWorld({ owned: false });
  await world.apply(
    cluster({ networkSpec: { vnet: { resourceGroup: 'network' } } }),
    machine('node', { identity: 'SystemAssigned' }),
  );
  await world.ready(AzureMachine, 'node');
  const scopes = () =>
    world.azure.resources().flatMap(({ id }) => /^(.*)\/providers\/Microsoft.Authorization/.exec(id)?.[1] ?? []);
  expect(scopes().sort()).toEqual([world.group(), world.group('network')]);
  await world.remove(Machine, 'node');
  expect(scopes()).toEqual([]);
});

test.concurrent("one VM's throttling stops no other work of its identity", async () => {
  const refuse = { status: 429, code: 'OperationNotAllowed', retryAfterMs: 600_000 };
  azure.inject({ method: 'GET', id: /virtualMachines\/throttled$/ }, { refuse });
  await world.apply(machine('throttled'));
  await world.condition(AzureMachine, 'throttled', { reason: 'Throttled' });
  await world.apply(machine('neighbour'));
  await world.ready(AzureMachine, 'neighbour');
  await world.ready(AzureCluster);
  expect(azure.requests.filter(({ id }) => id.endsWith('/throttled'))).toHaveLength(1);
});
