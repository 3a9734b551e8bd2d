import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { Namespace } from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, containing, useWorlds, EVERYTHING, FULL_MACHINE, identity, machine, OWNER_TAG } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);
const location = 'westeurope';

test.concurrent(
  "a network of the user's gets no security group or route table, admits its own ranges, and is left as it was",
  async () => {
    const world = await createWorld();
    const { azure } = world;
    world.addHub();
    azure.put(`${world.hub}/subnets/theirs`, { properties: { addressPrefix: '172.16.0.0/24' } });
    azure.put(world.network('publicIPAddresses/pip-demo-apiserver', 'shared'), { location, tags: { team: 'network' } });
    const before = world.snapshot();
    const subnets = [
      { name: 'theirs', role: 'control-plane' },
      { name: 'ours', role: 'node', cidrBlocks: ['172.16.1.0/24'] },
    ];
    const vnet = { name: 'hub', cidrBlocks: ['10.0.0.0/8', '172.16.0.0/16'] };
    await world.apply(
      cluster({ resourceGroup: 'shared', networkSpec: { vnet, subnets } }),
      machine('cp', FULL_MACHINE, { controlPlane: true }),
    );
    await world.ready(AzureMachine, 'cp');
    const { networkSpec } = (await world.ready()).spec;
    expect(networkSpec).toMatchObject({
      vnet: { cidrBlocks: ['172.16.0.0/16'] },
      subnets: [{ cidrBlocks: ['172.16.0.0/24'] }, {}],
    });
    expect(world.names().filter((name) => /nsg|routetable/.test(name))).toEqual([]);
    await world.remove();
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent(
  'an edit of any field of a rule reaches Azure, and foreign rules, routes and tags outlive the cluster',
  async () => {
    const world = await createWorld();
    const { azure } = world;
    const [firewall, routes] = [world.network('networkSecurityGroups/theirs'), world.network('routeTables/theirs')];
    azure.put(world.group(), { location });
    azure.put(firewall, {
      location,
      tags: { a: 'b' },
      properties: { securityRules: [{ name: 'foreign', properties: { priority: 100 } }] },
    });
    azure.put(routes, { location, properties: { routes: [{ name: 'pods' }] } });
    const before = world.snapshot();
    const securityRules = [{ name: 'web', description: 'Web', protocol: 'Tcp', priority: 200, source: '192.0.2.0/24' }];
    const subnet = {
      name: 'all',
      role: 'cluster',
      securityGroup: { name: 'theirs', securityRules },
      routeTable: { name: 'theirs' },
    };
    await world.apply(cluster({ networkSpec: { subnets: [subnet] } }));
    await world.ready();
    const path = '/spec/networkSpec/subnets/0/securityGroup/securityRules/0/source';
    await world.patch(AzureCluster, 'demo', [{ op: 'replace', path, value: '198.51.100.0/24' }]);
    await sandbox.eventually(() =>
      expect(azure.get(`${firewall}/securityRules/web`).properties.sourceAddressPrefix).toBe('198.51.100.0/24'),
    );
    expect(azure.get(firewall).properties.securityRules.map(({ name }) => name)).toEqual([
      'foreign',
      'web',
      'allow_ssh',
      'allow_apiserver',
    ]);
    await world.remove();
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent(
  'a VM or a disk that is not ours is neither adopted nor deleted, and nor is the group by a namesake in another namespace',
  async () => {
    const first = await createWorld();
    await first.apply(cluster());
    await first.ready();
    const storageProfile = { imageReference: { id: first.compute('images/any') }, osDisk: { name: 'taken_OSDisk' } };
    first.azure.put(first.compute('virtualMachines/taken'), {
      location,
      properties: { hardwareProfile: { vmSize: 'Standard_B2s' }, storageProfile },
    });
    first.azure.put(first.compute('disks/clash_OSDisk'), { location });
    const built = first.snapshot();
    await first.apply(machine('taken'), machine('clash'));
    await first.condition(AzureMachine, 'taken', { reason: 'NameTaken' });
    await first.condition(AzureMachine, 'clash', { message: containing('ConflictingUserInput') });
    await Promise.all(['taken', 'clash'].map((name) => first.remove(Machine, name)));
    expect(first.snapshot()).toEqual(built);

    const second = await createWorld({ subscription: first.subscription });
    await second.apply(identity({ allowedNamespaces: { selector: { matchLabels: { team: 'a' } } } }), cluster());
    await second.condition(
      AzureCluster,
      'demo',
      { reason: 'NamespaceNotAllowedByIdentity' },
      'NetworkInfrastructureReady',
    );
    await sandbox.client.patch(Namespace, { name: second.namespace }, { metadata: { labels: { team: 'a' } } });
    await second.condition(AzureCluster, 'demo', {
      reason: 'OwnedByAnotherCluster',
      message: containing(first.namespace),
    });
    await second.remove();
    expect(first.snapshot()).toEqual(built);
  },
);

test.concurrent(
  'two clusters of one namespace may name their gateways alike, and a group that hosts another cluster stays',
  async () => {
    const world = await createWorld();
    const networkSpec = { subnets: [{ name: 'nodes', role: 'node', natGateway: { name: 'gateway' } }] };
    await world.apply(cluster({ networkSpec }), cluster({ networkSpec }, 'other'));
    await Promise.all([world.ready(), world.ready(AzureCluster, 'other')]);
    expect(world.names().filter((name) => name === 'gateway')).toHaveLength(2);
    await world.apply(cluster({ resourceGroup: 'demo' }, 'guest'));
    await world.ready(AzureCluster, 'guest');
    await world.remove();
    expect(world.azure.get(world.network('virtualNetworks/guest-vnet'))).toBeDefined();
    expect(
      world.azure
        .resources()
        .filter(({ tags }) => tags?.[OWNER_TAG])
        .map(({ id }) => id.toLowerCase()),
    ).toEqual([world.group().toLowerCase()]);
  },
);

test.concurrent(
  'a cluster with a wrong subscription is let go, but a built one is not while Azure denies access',
  async () => {
    const world = await createWorld();
    const { azure } = world;
    azure.all.inject(
      { id: /^\/subscriptions\/wrong/ },
      { refuse: { status: 404, code: 'SubscriptionNotFound' } },
      Infinity,
    );
    await world.apply(cluster({ subscriptionID: 'wrong' }, 'wrong'), cluster(), machine('worker'));
    await world.condition(AzureCluster, 'wrong', {
      message: expect.stringMatching(/SubscriptionNotFound.*Check the identity's tenantID/),
    });
    await world.remove(Cluster, 'wrong');
    await world.ready(AzureMachine, 'worker');
    const built = world.snapshot();
    for (const [kind, name, owner] of [
      [AzureMachine, 'worker', Machine],
      [AzureCluster, 'demo', Cluster],
    ]) {
      let lift = () => undefined;
      for (const [status, code, words = code] of [
        [401, 'ExpiredAuthenticationToken'],
        [403, 'AuthorizationFailed', 'a role that allows this'],
        [404, 'SubscriptionNotFound'],
      ]) {
        const previous = lift;
        lift = azure.inject({}, { refuse: { status, code } }, Infinity);
        previous();
        await world.delete(owner, name);
        await world.condition(kind, name, { status: 'False', message: containing(words) });
      }
      if (kind === AzureMachine) expect(world.snapshot()).toEqual(built);
      lift();
      await world.gone(owner, name);
    }
    expect(world.names()).toEqual([]);
  },
);

test.concurrent('throttling, conflicts, stale etags, failed operations and lost replies all converge', async () => {
  const world = await createWorld();
  const { azure } = world;
  world.addHub();
  const before = world.snapshot();
  const trouble = (method) => {
    const on = (id, fault) => azure.inject({ method, id }, fault);
    on(/routeTables/, { refuse: { status: 429, code: 'TooManyRequests', retryAfterMs: 300 } });
    on(/subnets/, { refuse: { status: 409, code: 'AnotherOperationInProgress' } });
    on(/networkSecurityGroups/, { refuse: { status: 412, code: 'PreconditionFailed' } });
    on(/natGateways/, { failOperation: 'InternalServerError' });
    on(/virtualMachines\/cp$/, { failOperation: 'AllocationFailed' });
    on(/bastionHosts/, { failOperation: 'CanceledAndSupersededDueToAnotherOperation' });
    on(/virtualNetworkPeerings/, { loseReply: true });
    on(/networkInterfaces/, { loseReply: true });
    on(/publicIPAddresses/, { refuse: { status: 503, code: 'ServiceUnavailable' } });
  };
  trouble('PUT');
  await world.apply(cluster(EVERYTHING), machine('cp', FULL_MACHINE, { controlPlane: true }));
  await world.ready(AzureMachine, 'cp');
  expect(azure.resources().filter(({ properties }) => properties.provisioningState !== 'Succeeded')).toEqual([]);
  trouble('DELETE');
  await world.remove(Machine, 'cp');
  await world.delete(AzureCluster);
  await world.gone(AzureCluster);
  expect(world.snapshot()).toEqual(before);
});

test.concurrent('of two clusters that start on one group at once, only one creates it', async () => {
  const world = await createWorld();
  const isGroupWrite = ({ method, id }) => method === 'PUT' && id.endsWith('/both');
  // The first write stays on its way until both clusters have looked for their networks.
  const looked = (name) => world.azure.requests.some(({ id }) => id.endsWith(`${name}-vnet`));
  world.azure.inject(isGroupWrite, { before: () => sandbox.eventually(() => looked('one') && looked('two')) });
  await world.apply(cluster({ resourceGroup: 'both' }, 'one'), cluster({ resourceGroup: 'both' }, 'two'));
  await Promise.all(['one', 'two'].map((name) => world.ready(AzureCluster, name)));
  expect(world.azure.requests.filter(isGroupWrite)).toHaveLength(1);
});

test.concurrent(
  'another name for the network changes nothing while machines are in the old one, and leaks nothing after',
  async () => {
    const world = await createWorld();
    world.addHub();
    const before = world.snapshot();
    const vnet = { peerings: [{ resourceGroup: 'shared', remoteVnetName: 'hub' }] };
    const networkSpec = { vnet, privateDNSZoneResourceGroup: 'shared', privateDNSZoneName: 'demo.example' };
    await world.apply(
      cluster({ networkSpec: { ...networkSpec, apiServerLB: { type: 'Internal' } } }),
      machine('worker'),
    );
    await world.ready(AzureMachine, 'worker');
    const built = world.snapshot();
    await world.patch(AzureCluster, 'demo', { spec: { networkSpec: { vnet: { name: 'typo' } } } });
    await world.condition(AzureCluster, 'demo', { reason: 'NetworkChanged', message: containing('demo-vnet') });
    expect(world.snapshot()).toEqual(built);

    await world.remove(Machine, 'worker');
    await sandbox.eventually(async () =>
      expect((await world.get(AzureCluster)).spec.networkSpec.vnet.id).toBe(world.network('virtualNetworks/typo')),
    );
    await world.remove();
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent('a failure in Azure is counted, and a wait is not', async () => {
  const [failing, waiting] = await Promise.all([createWorld(), createWorld({ operationMs: 600_000 })]);
  failing.azure.inject(
    { method: 'PUT', id: /virtualNetworks/ },
    { refuse: { status: 403, code: 'AuthorizationFailed' } },
    Infinity,
  );
  await Promise.all([failing.apply(cluster()), waiting.apply(cluster())]);
  await Promise.all([
    failing.condition(AzureCluster, 'demo', { reason: 'Failed' }),
    waiting.condition(AzureCluster, 'demo', { reason: 'Creating' }),
  ]);
  const { controller } = failing;
  const isFailing = ({ namespace }) => controller.metric('pentad_object_failing', { kind: 'AzureCluster', namespace });
  await sandbox.eventually(async () => expect(await isFailing(failing)).toBe(1));
  await expect(isFailing(waiting)).rejects.toThrow('no series');
  expect(
    await controller.metric('controller_runtime_reconcile_errors_total', { controller: 'azurecluster' }),
  ).toBeGreaterThan(0);
});
