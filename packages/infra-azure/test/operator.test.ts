import { expect, test } from '@jest/globals';
import { runPreflight } from '@pentad/sandbox';
import { useSandbox } from '@pentad/sandbox/testing';
import { Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { OPERATOR_CRDS, startServiceOperator } from '../sandbox/service-operator.ts';
import {
  AzureASOManagedCluster as Infrastructure,
  AzureASOManagedControlPlane as ControlPlane,
  AzureASOManagedMachinePool as Pool,
} from '../src/api/operator-resources.ts';
import { AzureClusterIdentity } from '../src/api/resources.ts';
import {
  NETWORK_KINDS,
  OperatorCluster,
  OperatorPool,
  POLICY_ANNOTATION,
  policyOf,
} from '../src/cluster/service-operator.ts';
import { operatorLogin } from '../src/operator/login.ts';
import { ANNOTATION, containing, identity, machinePool, MARK_TAG, object, tenantOf, useWorlds } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'], crds: OPERATOR_CRDS });
const cloud = await startServiceOperator(sandbox);
const createWorld = await useWorlds(sandbox, { args: ['--reconciler-requeue=200ms'] });
const [ResourceGroup] = NETWORK_KINDS;
const ID = 'serviceoperator.azure.com/resource-id';
const location = 'westeurope';

const group = (name = 'demo') => object(ResourceGroup, name, { location });
const keptGroup = () =>
  object(ResourceGroup, 'demo', { location }, { annotations: { [POLICY_ANNOTATION]: 'detach-on-delete' } });
const managedCluster = (spec) => object(OperatorCluster, 'demo', { location, owner: { name: 'demo' }, ...spec });
const agentPool = (spec) =>
  object(OperatorPool, 'demo-pool', { azureName: 'pool', mode: 'System', owner: { name: 'demo' }, ...spec });
const refer = ({ group: apiGroup, kind }, name = 'demo') => ({ apiGroup, kind, name });
const builtIn = ({ namespace }) =>
  [...cloud.keys()]
    .filter((id) => id.startsWith(`/${namespace}/`))
    .map((id) => id.split('/').slice(-2).join('/'))
    .sort();

const manifests = (clusterSpec = {}) => [
  object(Infrastructure, 'demo', { resources: [group()] }),
  object(ControlPlane, 'demo', { version: 'v1.34.3', resources: [managedCluster(clusterSpec)] }),
  object(Pool, 'demo-pool', { resources: [agentPool()] }),
  machinePool(Pool, 'demo-pool'),
  object(Cluster, 'demo', { infrastructureRef: refer(Infrastructure), controlPlaneRef: refer(ControlPlane) }),
];

async function build(clusterSpec = {}, ...more) {
  const world = await createWorld();
  await world.apply(...more, manifests(clusterSpec));
  await Promise.all([world.ready(Infrastructure), world.ready(ControlPlane)]);
  return world;
}

test.concurrent('a cluster gets ready, scales, upgrades, pauses, and leaves nothing', async () => {
  const world = await build();
  const labels = { 'kubernetes.azure.com/agentpool': 'pool', 'kubernetes.azure.com/cluster': `MC_${world.namespace}` };
  await sandbox.apply([
    {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: world.namespace, labels },
      spec: { providerID: 'azure:///vm' },
    },
  ]);
  await world.patch(MachinePool, 'demo-pool', { spec: { replicas: 1 } });
  await sandbox.eventually(async () =>
    expect(await world.get(Pool, 'demo-pool')).toMatchObject({
      spec: { providerIDList: ['azure:///vm'] },
      status: { ready: true, replicas: 1 },
    }),
  );
  const { spec, status } = await world.get(OperatorCluster);
  expect(status.agentPoolProfiles).toMatchObject([{ name: 'pool', orchestratorVersion: '1.34.3' }]);
  expect(spec).not.toHaveProperty('agentPoolProfiles');
  expect((await world.get(Secret, 'demo-kubeconfig')).metadata.labels).toEqual({
    'cluster.x-k8s.io/cluster-name': 'demo',
  });

  // Another version of the same object is no reason to delete it.
  const { uid } = (await world.get(OperatorCluster)).metadata;
  const resources = [{ ...managedCluster(), apiVersion: `${OperatorCluster.group}/v1api20240901` }];
  await world.patch(ControlPlane, 'demo', { spec: { version: 'v1.35.0', resources } });
  await sandbox.eventually(async () => (await world.get(ControlPlane)).status.version === 'v1.35.0');
  expect((await world.get(OperatorCluster)).metadata.uid).toBe(uid);

  await world.patch(Pool, 'demo-pool', { spec: { resources: [agentPool({ enableAutoScaling: true })] } });
  await sandbox.eventually(async () =>
    expect((await world.get(OperatorPool, 'demo-pool')).spec).not.toHaveProperty('count'),
  );
  cloud.get((await world.get(OperatorPool, 'demo-pool')).metadata.annotations[ID]).properties.count = 5;
  await world.annotate(OperatorPool, 'demo-pool', { poked: '' });
  await sandbox.eventually(async () => (await world.get(MachinePool, 'demo-pool')).spec.replicas === 5);

  for (const [paused, policy] of [
    [true, 'skip'],
    [false, undefined],
  ]) {
    await world.patch(Cluster, 'demo', { spec: { paused } });
    await sandbox.eventually(async () => {
      for (const [kind, name] of [[ResourceGroup], [OperatorCluster], [OperatorPool, 'demo-pool']]) {
        expect((await world.get(kind, name)).metadata.annotations[POLICY_ANNOTATION]).toBe(policy);
      }
    });
  }
  expect((await runPreflight(sandbox, 'infra-azure', world.namespace)).lines).toContainEqual(
    containing('install Azure Service Operator'),
  );
  await world.remove();
  await sandbox.eventually(() => expect(builtIn(world)).toEqual([]));
});

test('a pool lists hundreds of Nodes of a real size', async () => {
  const world = await build();
  const labels = { 'kubernetes.azure.com/agentpool': 'pool', 'kubernetes.azure.com/cluster': `MC_${world.namespace}` };
  const annotations = { size: 'x'.repeat(12_000) };
  const kind = await sandbox.client.discover({ apiVersion: 'v1', kind: 'Node' });
  const nodes = await Promise.all(
    Array.from({ length: 200 }, (_, index) =>
      sandbox.client.create(kind, {
        metadata: { name: `${world.namespace}-${index}`, labels, annotations },
        spec: { providerID: `azure:///vm${index}` },
      }),
    ),
  );
  await world.patch(MachinePool, 'demo-pool', { spec: { replicas: 200 } });
  await sandbox.eventually(async () =>
    expect((await world.get(Pool, 'demo-pool')).spec.providerIDList).toHaveLength(200),
  );
  await Promise.all(nodes.map(({ metadata }) => sandbox.client.delete(kind, metadata)));
});

test.concurrent("diff names what would change of the operator's objects, and changes nothing", async () => {
  const world = await build();
  await world.patch(Infrastructure, 'demo', { spec: { resources: [group(), group('extra')] } });
  await sandbox.eventually(() => expect(builtIn(world)).toContain('ResourceGroup/extra'));
  const changes = await world.diff(
    object(Infrastructure, 'demo', { resources: [group()] }),
    object(ControlPlane, 'demo', { version: 'v1.35.0', resources: [managedCluster()] }),
    machinePool(Pool, 'demo-pool', { replicas: 7 }),
  );
  const target = (kind, name) => `${kind.kind} ${world.namespace}/${name}`;
  expect(changes.filter(({ by }) => by)).toMatchObject([
    { action: 'delete', target: target(ResourceGroup, 'extra') },
    { action: 'update', target: target(OperatorCluster, 'demo'), diff: containing('+  kubernetesVersion: 1.35.0') },
    { action: 'update', target: target(OperatorPool, 'demo-pool'), diff: containing('+  count: 7') },
  ]);
  expect((await world.get(ResourceGroup, 'extra')).metadata).not.toHaveProperty('deletionTimestamp');
  expect((await world.get(OperatorPool, 'demo-pool')).spec.count).toBe(2);
});

test.concurrent('a dropped object is deleted, a copy takes nothing, and what cannot be applied is named', async () => {
  const world = await build();
  const setResources = (...resources) => world.patch(Infrastructure, 'demo', { spec: { resources } });
  await setResources(group(), group('extra'));
  await sandbox.eventually(() => builtIn(world).includes('ResourceGroup/extra'));
  await setResources(group());
  await world.gone(ResourceGroup, 'extra');

  await world.apply(
    object(
      Infrastructure,
      'copy',
      { resources: [group()] },
      { annotations: (await world.get(Infrastructure)).metadata.annotations },
    ),
    object(Cluster, 'copy', {
      infrastructureRef: refer(Infrastructure, 'copy'),
      controlPlaneRef: refer(ControlPlane, 'copy'),
    }),
  );
  await world.condition(Infrastructure, 'copy', { reason: 'NameTaken' });
  await world.remove(Cluster, 'copy');
  expect(builtIn(world)).toContain('ResourceGroup/demo');

  await setResources(group(), object({ apiVersion: 'storage.azure.com/v1', kind: 'StorageAccount' }, 'a', {}));
  await world.condition(Infrastructure, 'demo', { reason: 'ServiceOperatorMissing' });
  await setResources(group(), object(Secret, 'a'));
  await world.condition(Infrastructure, 'demo', { reason: 'InvalidSpec', message: containing('.azure.com') });
  await world.patch(ControlPlane, 'demo', { spec: { resources: [managedCluster({ kubernetesVersion: '1.30.0' })] } });
  await world.condition(ControlPlane, 'demo', {
    reason: 'InvalidSpec',
    message: containing('follows from spec.version'),
  });
});

test.concurrent('a protected pool keeps its cluster and its group, which go once the protection does', async () => {
  const world = await build();
  await world.ready(Pool, 'demo-pool');
  const before = builtIn(world);
  await world.annotate(Pool, 'demo-pool', { 'pentad/protect': 'true' });
  for (const kind of [ResourceGroup, OperatorCluster])
    await sandbox.eventually(async () => policyOf(await world.get(kind)) === 'detach-on-delete');
  await world.patch(Infrastructure, 'demo', { spec: { resources: [] } });
  await world.condition(Infrastructure, 'demo', { reason: 'DeletionProtected' });
  await Promise.all([Infrastructure, ControlPlane, Cluster].map((kind) => world.delete(kind)));
  await world.condition(ControlPlane, 'demo', { reason: 'DeletionProtected', message: containing('demo-pool') });
  expect(builtIn(world)).toEqual(before);
  await world.annotate(Pool, 'demo-pool', { 'pentad/protect': null });
  await world.gone(Cluster);
  expect(builtIn(world)).toEqual([]);
});

test.concurrent('a group stays if its manifest comes to say so while its deletion is held', async () => {
  const world = await build();
  await world.annotate(Infrastructure, 'demo', { 'pentad/protect': 'true' });
  await sandbox.eventually(async () => policyOf(await world.get(ResourceGroup)) === 'detach-on-delete');
  await world.delete(Infrastructure);
  await world.condition(Infrastructure, 'demo', { reason: 'DeletionProtected' });
  await world.patch(Infrastructure, 'demo', { spec: { resources: [keptGroup()] } });
  await world.annotate(Infrastructure, 'demo', { 'pentad/protect': null });
  await world.gone(ResourceGroup);
  expect(builtIn(world)).toContain('ResourceGroup/demo');
});

test.concurrent.each([
  ['a pause', (world, isOn) => world.patch(Cluster, 'demo', { spec: { paused: isOn } })],
  ['a protection', (world, isOn) => world.annotate(Infrastructure, 'demo', { 'pentad/protect': String(isOn) })],
])("a policy that a person has set on the operator's object outlasts %s", async (_, turn) => {
  const world = await build();
  await world.ready(Pool, 'demo-pool');
  const isReplaced = async () =>
    `${ANNOTATION}-own-reconcile-policy` in (await world.get(ResourceGroup)).metadata.annotations;
  await world.annotate(ResourceGroup, 'demo', { [POLICY_ANNOTATION]: 'detach-on-delete' });
  await turn(world, true);
  await sandbox.eventually(isReplaced);
  await turn(world, false);
  await sandbox.eventually(async () => !(await isReplaced()));
  await world.remove();
  expect(builtIn(world)).toEqual(['ResourceGroup/demo']);
});

test.concurrent("a policy that a person sets on the operator's object during a pause outlasts it", async () => {
  const world = await build();
  await world.ready(Pool, 'demo-pool');
  const policyIs = (policy) => sandbox.eventually(async () => policyOf(await world.get(ResourceGroup)) === policy);
  await world.patch(Cluster, 'demo', { spec: { paused: true } });
  await policyIs('skip');
  await world.annotate(ResourceGroup, 'demo', { [POLICY_ANNOTATION]: 'detach-on-delete' });
  await world.patch(Cluster, 'demo', { spec: { paused: false } });
  await world.remove();
  expect(builtIn(world)).toEqual(['ResourceGroup/demo']);
});

test.concurrent("a group stays if a person sets the operator's object to skip while its deletion is held", async () => {
  const world = await build();
  await world.annotate(Infrastructure, 'demo', { 'pentad/protect': 'true' });
  await sandbox.eventually(async () => policyOf(await world.get(ResourceGroup)) === 'detach-on-delete');
  await world.delete(Infrastructure);
  await world.condition(Infrastructure, 'demo', { reason: 'DeletionProtected' });
  await world.annotate(ResourceGroup, 'demo', { [POLICY_ANNOTATION]: 'skip' });
  await world.annotate(Infrastructure, 'demo', { 'pentad/protect': null });
  await world.gone(ResourceGroup);
  expect(builtIn(world)).toContain('ResourceGroup/demo');
});

test.concurrent("nothing is changed or built in someone's own group until it is adopted", async () => {
  const world = await createWorld();
  const [id, theirs] = [
    `/${world.namespace}/ResourceGroup/demo`,
    { made: 'by hand', properties: { tags: { a: 'b' } } },
  ];
  cloud.set(id, theirs);
  await world.apply(manifests());
  await world.condition(Infrastructure, 'demo', {
    reason: 'OwnedByAnotherCluster',
    message: containing('pentad/adopt='),
  });
  await world.condition(ControlPlane, 'demo', { message: containing('until ResourceGroup demo is known') });
  expect({ all: builtIn(world), group: cloud.get(id) }).toEqual({ all: ['ResourceGroup/demo'], group: theirs });
  await world.adopt(Infrastructure);
  await world.ready(Pool, 'demo-pool');
  expect(cloud.get(id).properties.tags).toHaveProperty([MARK_TAG]);
});

test.concurrent('an object that was copied along with its holder no longer acts on Azure', async () => {
  const [original, copy] = await Promise.all([build(), createWorld()]);
  const stripped = async (kind) => {
    const { metadata, spec } = await original.get(kind);
    return object(kind, 'demo', spec, { annotations: metadata.annotations });
  };
  await copy.apply(await stripped(ResourceGroup), await stripped(Infrastructure), manifests().at(-1));
  await copy.condition(Infrastructure, 'demo', { reason: 'NameTaken' });
  expect(policyOf(await copy.get(ResourceGroup))).toBe('skip');
});

test.concurrent("the Go provider's objects are taken over with no change in Azure", async () => {
  const world = await createWorld();
  const finalizers = ['cluster.cluster.x-k8s.io'];
  await world.apply(group());
  const id = `/${world.namespace}/ResourceGroup/demo`;
  const before = await sandbox.eventually(() => cloud.get(id) ?? false);
  await world.apply(object(Infrastructure, 'demo', { resources: [group()] }, { finalizers }), manifests().at(-1));
  await world.condition(Infrastructure, 'demo', { reason: 'WaitingForControlPlane' });
  expect(cloud.get(id)).toEqual(before);
  await world.remove();
  expect(builtIn(world)).toEqual([]);
});

const ENTRA = {
  aadProfile: { managed: true },
  disableLocalAccounts: true,
  operatorSpec: { secrets: { userCredentials: { name: 'user', key: 'value' } } },
};

test.concurrent(
  "without local accounts the kubeconfig has a token of the operator's credential, and another client's only if an identity allows it",
  async () => {
    const stringData = { AZURE_TENANT_ID: 'tenant', AZURE_CLIENT_ID: 'operator', AZURE_CLIENT_SECRET: 'password' };
    const world = await build(ENTRA, { ...object(Secret, 'aso-credential'), stringData });
    const { value } = world.azure.all.login.tokens.find(({ clientId }) => clientId === 'operator');
    expect(secretText(await world.get(Secret, 'demo-kubeconfig'), 'value')).toContain(value);

    await world.apply({ ...object(Secret, 'aso-controller-settings'), stringData: { AZURE_AUTHORITY_HOST: 'theirs' } });
    const annotations = { 'serviceoperator.azure.com/operator-namespace': world.namespace };
    const authorityFor = async (POD_NAMESPACE) =>
      (
        await operatorLogin(
          { metadata: { namespace: world.namespace, annotations } },
          { client: sandbox.client, env: { POD_NAMESPACE } },
        )
      ).authority;
    expect({ elsewhere: await authorityFor('capz-system'), beside: await authorityFor(world.namespace) }).toEqual({
      beside: 'theirs',
    });

    const clientID = `federated-${world.namespace}`;
    await world.patch(Secret, 'aso-credential', { stringData: { AZURE_CLIENT_ID: clientID, AZURE_CLIENT_SECRET: '' } });
    await world.annotate(ControlPlane, 'demo', { poked: '' });
    await world.condition(ControlPlane, 'demo', { message: containing('create an AzureClusterIdentity') });
    const isSignedIn = () => world.azure.all.login.tokens.some(({ clientId }) => clientId === clientID);
    expect(isSignedIn()).toBe(false);
    const [, { spec }] = identity({ type: 'WorkloadIdentity', clientID });
    await world.apply(object(AzureClusterIdentity, 'federated', spec));
    await sandbox.eventually(isSignedIn);

    const create = (client, name, spec) =>
      client.create(
        ControlPlane,
        object(ControlPlane, name, { resources: [managedCluster(spec)] }, { namespace: world.namespace }),
      );
    const tenant = await tenantOf(sandbox, world);
    await sandbox.eventually(() => create(tenant, 'plain', {}));
    const limited = await tenantOf(sandbox, world, { name: 'limited', apiGroups: [ControlPlane.group] });
    await sandbox.eventually(() =>
      expect(create(limited, 'borrowed', {})).rejects.toThrow('a ManagedCluster, which you may not create'),
    );
  },
);

test.concurrent("the token of another namespace's identity is written as soon as its owner consents", async () => {
  const [owner, tenant] = await Promise.all([createWorld(), createWorld()]);
  const clientID = `shared-${owner.namespace}`;
  const [, { spec }] = identity({ type: 'WorkloadIdentity', clientID });
  await owner.apply(object(AzureClusterIdentity, 'shared', spec));
  const stringData = { AZURE_TENANT_ID: 'tenant', AZURE_CLIENT_ID: clientID };
  await tenant.apply({ ...object(Secret, 'aso-credential'), stringData }, manifests(ENTRA));
  await tenant.condition(ControlPlane, 'demo', { reason: 'TokenNotShared' });
  await sandbox.eventually(() => builtIn(tenant).length === 3);
  await owner.annotate(AzureClusterIdentity, 'shared', { [`${ANNOTATION}-share-with`]: tenant.namespace });
  await tenant.ready(ControlPlane);
  expect(secretText(await tenant.get(Secret, 'demo-kubeconfig'), 'value')).toContain('simulated-');
});

test.concurrent.each([keptGroup, group])(
  'an annotated ManagedCluster and its pool are adopted, and their group is kept: %#',
  async (groupOf) => {
    const world = await createWorld();
    const annotated = (resource) => ({
      ...resource,
      metadata: { ...resource.metadata, annotations: { [`${ANNOTATION}-adopt`]: 'true' }, labels: world.shard },
    });
    await world.apply(groupOf(), managedCluster({ agentPoolProfiles: [{ name: 'pool' }] }));
    await sandbox.eventually(async () => (await world.get(OperatorCluster)).status?.agentPoolProfiles !== undefined);
    await world.apply(
      annotated(managedCluster({ agentPoolProfiles: [{ name: 'pool' }] })),
      annotated(agentPool({ count: 4 })),
    );
    await world.ready(Pool, 'demo-pool');
    expect((await world.get(MachinePool, 'demo-pool')).spec).toMatchObject({ clusterName: 'demo', replicas: 4 });
    await world.ready(Infrastructure);
    expect((await world.get(OperatorCluster)).spec).not.toHaveProperty('agentPoolProfiles');

    for (const [paused, policy] of [
      [true, 'skip'],
      [false, 'detach-on-delete'],
    ]) {
      await world.patch(Cluster, 'demo', { spec: { paused } });
      await sandbox.eventually(async () => expect(policyOf(await world.get(ResourceGroup))).toBe(policy));
    }
  },
);
