import { expect, test } from '@jest/globals';
import { runPreflight, standInCrd } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { BLOCK_MOVE_ANNOTATION } from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';
import {
  CLUSTER_FINALIZER,
  MACHINE_FINALIZER,
  NAMESPACE_TAG,
  PRE_PAUSE_POLICY_ANNOTATION,
  SECURITY_RULES_ANNOTATION,
} from '../src/api/names.ts';
import { AzureCluster, AzureClusterIdentity, AzureMachine } from '../src/api/resources.ts';
import { OPERATOR_FINALIZER, OPERATOR_KINDS, POLICY_ANNOTATION } from '../src/cluster/service-operator.ts';
import {
  cluster,
  useWorlds,
  EVERYTHING,
  FULL_MACHINE,
  machine,
  MARK_TAG,
  containing,
  object,
  SUBSCRIPTION,
} from './world.ts';

const [ResourceGroup, , OperatorSubnet] = OPERATOR_KINDS;
const crds = [ResourceGroup, OperatorSubnet].map((kind) => standInCrd(kind));
const sandbox = await useSandbox({ providers: ['infra-azure'], crds });
const createWorld = await useWorlds(sandbox);

/** Builds a cluster, and then makes Azure and a new namespace look as the Go provider would have left them. */
async function inherit(spec, machineSpec = {}) {
  const builder = await createWorld();
  const { azure, subscription } = builder;
  builder.addHub();
  const before = builder.snapshot();
  await builder.apply(
    cluster(spec),
    machine(
      'cp',
      { ...FULL_MACHINE, systemAssignedIdentityRole: { scope: `/subscriptions/${SUBSCRIPTION}/` } },
      { controlPlane: true },
    ),
  );
  const stored = { machine: await builder.ready(AzureMachine, 'cp'), cluster: await builder.ready() };
  await builder.watch(false);
  for (const resource of azure.resources().filter(({ tags }) => tags?.[NAMESPACE_TAG])) {
    delete resource.tags[NAMESPACE_TAG];
    delete resource.tags[MARK_TAG];
    azure.put(
      resource.id,
      /networkInterfaces|networkSecurityGroups|routeTables|privateDnsZones/.test(resource.id)
        ? { ...resource, tags: {} }
        : resource,
    );
  }
  for (const tag of [NAMESPACE_TAG, MARK_TAG]) delete stored.cluster.spec.networkSpec.vnet.tags?.[tag];
  const world = await createWorld({ subscription, watched: false });
  const { finalizers, annotations } = stored.cluster.metadata;
  const metadata = { finalizers, annotations: { [SECURITY_RULES_ANNOTATION]: annotations[SECURITY_RULES_ANNOTATION] } };
  await world.apply(
    cluster(stored.cluster.spec, 'demo', metadata),
    machine('cp', { ...stored.machine.spec, ...machineSpec }, { controlPlane: true }),
  );
  await world.patch(AzureMachine, 'cp', { metadata: { finalizers: [MACHINE_FINALIZER] } });
  const {
    apiVersion,
    kind,
    metadata: { uid },
  } = await world.get(AzureCluster);
  const operatorObject = (type, azureName, policy) =>
    object(
      type,
      azureName,
      { azureName },
      {
        annotations: policy,
        finalizers: [OPERATOR_FINALIZER],
        ownerReferences: [{ apiVersion, kind, name: 'demo', uid, controller: true }],
      },
    );
  return { world, before, operatorObject };
}

async function expectNoWrite(world) {
  const writes = world.azure.writes.length;
  await world.watch();
  await Promise.all([world.ready(), world.ready(AzureMachine, 'cp')]);
  await world.reread(/subnets/, /extensions/);
  expect(world.azure.writes.slice(writes)).toEqual([]);
}

test.concurrent(
  "the Go provider's cluster is taken over with no write to Azure, and is later deleted whole",
  async () => {
    const { world, before, operatorObject } = await inherit(EVERYTHING);
    const { azure, namespace } = world;
    await world.apply(operatorObject(ResourceGroup, 'demo', { [POLICY_ANNOTATION]: 'manage' }));
    const state = (serviceName, name, asyncURL) => {
      const data = Buffer.from(
        JSON.stringify({ type: 'Response', token: { asyncURL, method: 'PUT', state: 'InProgress' } }),
      ).toString('base64url');
      return { type: 'PUT', serviceName, name, resourceGroup: 'demo', data };
    };
    const { url } = azure.operations.find(({ id }) => id.endsWith('/demo-internal-lb'));
    const polls = () => azure.requests.filter(({ id }) => id === new URL(url).pathname).length;
    const pollsBefore = polls();
    const longRunningOperationStates = [
      state('loadbalancers', 'demo-internal-lb', url),
      state('routetables', 'demo-node-routetable', `${azure.all.url}/subscriptions/s/operations/99999?api-version=1`),
      { ...state('securitygroups', 'demo-node-nsg'), data: 'unreadable' },
    ];
    await sandbox.client.patch(
      AzureCluster,
      { namespace, name: 'demo', subresource: 'status' },
      { status: { ready: true, longRunningOperationStates } },
    );
    const { code, lines } = await runPreflight(sandbox, 'infra-azure', namespace);
    expect([code, ...lines]).toEqual([
      0,
      ...[
        'hazard ResourceGroup demo: Its policy is manage',
        'change AzureCluster demo: Its resource group will outlive it',
        'change AzureMachine cp: Its role assignment',
        'takeover AzureCluster demo',
        'takeover AzureClusterIdentity identity',
        'takeover AzureMachine cp',
      ].map(expect.stringContaining),
    ]);
    await expectNoWrite(world);
    expect(polls()).toBeGreaterThan(pollsBefore);
    expect((await world.get(AzureCluster)).status.longRunningOperationStates).toBeUndefined();
    expect((await world.get(ResourceGroup)).metadata.annotations).toEqual({
      [POLICY_ANNOTATION]: 'skip',
      [PRE_PAUSE_POLICY_ANNOTATION]: 'manage',
    });
    await world.remove();
    await world.gone(ResourceGroup);
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent("in a network of the user's, the operator's objects tell which subnets to delete", async () => {
  const subnets = [
    { name: 'made', role: 'control-plane', cidrBlocks: ['172.16.0.0/24'] },
    {
      name: 'unsure',
      role: 'node',
      id: `/subscriptions/${SUBSCRIPTION}/resourceGroups/shared/providers/Microsoft.Network/virtualNetworks/hub/subnets/unsure`,
      cidrBlocks: ['172.16.1.0/24'],
    },
  ];
  const vnet = { name: 'hub', resourceGroup: 'shared', cidrBlocks: ['172.16.0.0/16'] };
  const { world, operatorObject } = await inherit({ networkSpec: { vnet, subnets } });
  await world.apply(
    operatorObject(OperatorSubnet, 'made', { [POLICY_ANNOTATION]: 'skip', [PRE_PAUSE_POLICY_ANNOTATION]: 'manage' }),
  );
  await expectNoWrite(world);
  await world.remove();
  expect(world.names()).toEqual(['hub', 'shared']);
  expect(world.azure.get(world.hub).properties.subnets.map(({ name }) => name)).toEqual(['unsure']);
});

test.concurrent(
  'what the Go provider built is not let go while Azure denies access, even when a move has taken the status',
  async () => {
    // The VM was still being made, so the machine has no providerID.
    const { world, before } = await inherit({}, { providerID: undefined });
    const deny = () =>
      world.azure.inject({}, { refuse: { status: 401, code: 'InvalidAuthenticationToken' } }, Infinity);
    let lift = deny();
    // Deleted before the controller sees them, so that the reason can come from nothing but their cleanup.
    await Promise.all([world.delete(AzureCluster), world.delete(AzureMachine, 'cp')]);
    await world.watch(true, [AzureMachine]);
    await world.condition(AzureMachine, 'cp', { reason: 'AccessDenied' });
    lift();
    await world.gone(AzureMachine, 'cp');
    lift = deny();
    await world.watch();
    await world.condition(AzureCluster, 'demo', { reason: 'AccessDenied' });
    lift();
    await world.gone(AzureCluster);
    expect(world.snapshot()).toEqual(before);
  },
);

test.concurrent(
  'preflight names a shared group, work in progress, unused fields and what the operator does for others',
  async () => {
    const world = await createWorld({ watched: false });
    const claim = { finalizers: [CLUSTER_FINALIZER], labels: { [CLUSTER_NAME_LABEL]: 'twin' } };
    const namesake = (name) => cluster({ resourceGroup: 'twin' }, name, claim)[0];
    const metadata = { finalizers: [CLUSTER_FINALIZER], annotations: { [BLOCK_MOVE_ANNOTATION]: 'true' } };
    await world.apply(
      cluster({ networkSpec: { apiServerLB: { id: '/a/balancer' } } }, 'demo', metadata),
      object(AzureClusterIdentity, 'managed', {
        type: 'UserAssignedMSI',
        tenantID: 't',
        clientID: 'c',
        resourceID: '/an/identity',
      }),
      namesake('one'),
      namesake('two'),
      machine('broken'),
      object(ResourceGroup, 'theirs', {}),
    );
    const status = { ready: true, vmState: 'Failed' };
    await sandbox.client.patch(
      AzureMachine,
      { namespace: world.namespace, name: 'broken', subresource: 'status' },
      { status },
    );
    const { code, lines } = await runPreflight(sandbox, 'infra-azure', world.namespace);
    expect([code, ...lines.filter((line) => !line.startsWith('takeover'))]).toEqual([
      2,
      expect.stringMatching(/^blocker AzureCluster (one|two): Has the name and resource group of/),
      ...[
        'hazard AzureCluster demo: Pause its Cluster',
        'hazard ResourceGroup theirs: Belongs to no cluster that we build',
        'ignored AzureCluster demo: The id /a/balancer',
        'ignored AzureClusterIdentity managed: resourceID',
        'change AzureMachine broken: Its VM is in the state Failed',
      ].map(expect.stringContaining),
    ]);
  },
);

test.concurrent("the operator's objects are stopped even for a cluster that inherits nothing", async () => {
  const world = await createWorld({ watched: false });
  await world.apply(cluster());
  const { apiVersion, kind, metadata } = await world.get(AzureCluster);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  await world.apply(object(ResourceGroup, 'demo', {}, { ownerReferences }));
  await world.watch();
  await world.ready();
  expect((await world.get(ResourceGroup)).metadata.annotations[POLICY_ANNOTATION]).toBe('skip');
});

test.concurrent('a rule that was narrowed in Azure stays so until the spec is edited there', async () => {
  const { world } = await inherit({});
  const group = world.network('networkSecurityGroups/demo-controlplane-nsg');
  const sources = () =>
    world.azure.get(group).properties.securityRules.map(({ properties }) => properties.sourceAddressPrefix);
  world.azure.edit(group, ({ securityRules }) => {
    for (const { properties } of securityRules) properties.sourceAddressPrefix = '198.51.100.0/24';
  });
  await expectNoWrite(world);
  await world.condition(AzureCluster, 'demo', {
    reason: 'NeedsAttention',
    message: containing('allow_ssh in the security group'),
  });
  const path = '/spec/networkSpec/subnets/0/securityGroup/securityRules/0/source';
  await world.patch(AzureCluster, 'demo', [{ op: 'replace', path, value: '192.0.2.0/24' }]);
  await sandbox.eventually(() => expect(sources()).toEqual(['192.0.2.0/24', '198.51.100.0/24']));
  expect(world.azure.get(group).tags).toHaveProperty([MARK_TAG]);
});
