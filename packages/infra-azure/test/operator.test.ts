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
import { NETWORK_KINDS, OperatorCluster, OperatorPool, POLICY_ANNOTATION } from '../src/cluster/service-operator.ts';
import { operatorLogin } from '../src/operator/login.ts';
import { ANNOTATION, containing, machinePool, object, tenantOf, useWorlds } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'], crds: OPERATOR_CRDS });
const built = await startServiceOperator(sandbox);
const createWorld = await useWorlds(sandbox);
const [ResourceGroup] = NETWORK_KINDS;
const location = 'westeurope';

const group = (name = 'demo') => object(ResourceGroup, name, { location });
const managedCluster = (spec) => object(OperatorCluster, 'demo', { location, owner: { name: 'demo' }, ...spec });
const agentPool = (spec) =>
  object(OperatorPool, 'demo-pool', { azureName: 'pool', mode: 'System', owner: { name: 'demo' }, ...spec });
const refer = ({ group: apiGroup, kind }, name = 'demo') => ({ apiGroup, kind, name });
const builtIn = ({ namespace }) =>
  [...built]
    .filter((key) => key.startsWith(namespace))
    .map((key) => key.slice(namespace.length + 1))
    .sort();

async function build(clusterSpec = {}, ...more) {
  const world = await createWorld();
  await world.apply(
    ...more,
    object(Infrastructure, 'demo', { resources: [group()] }),
    object(ControlPlane, 'demo', { version: 'v1.34.3', resources: [managedCluster(clusterSpec)] }),
    object(Pool, 'demo-pool', { resources: [agentPool()] }),
    machinePool(Pool, 'demo-pool'),
    object(Cluster, 'demo', { infrastructureRef: refer(Infrastructure), controlPlaneRef: refer(ControlPlane) }),
  );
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
  expect(status.agentPoolProfiles).toMatchObject([{ name: 'pool', count: 2, orchestratorVersion: '1.34.3' }]);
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
  await world.setStatus(OperatorPool, 'demo-pool', { count: 5 });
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

  await setResources(group());
  await world.annotate(Infrastructure, 'demo', { 'pentad/protect': 'true' });
  await sandbox.eventually(
    async () => (await world.get(ResourceGroup)).metadata.annotations[POLICY_ANNOTATION] === 'detach-on-delete',
  );
});

const ENTRA = {
  aadProfile: { managed: true },
  disableLocalAccounts: true,
  operatorSpec: { secrets: { userCredentials: { name: 'user', key: 'value' } } },
};

test.concurrent(
  "without local accounts the kubeconfig has a token of the operator's credential, which a tenant cannot ask for",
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
          sandbox.client,
          { metadata: { namespace: world.namespace, annotations } },
          { POD_NAMESPACE },
        )
      ).authority;
    expect({ elsewhere: await authorityFor('capz-system'), beside: await authorityFor(world.namespace) }).toEqual({
      beside: 'theirs',
    });

    const create = (client, name, spec) =>
      client.create(
        ControlPlane,
        object(ControlPlane, name, { resources: [managedCluster(spec)] }, { namespace: world.namespace }),
      );
    const tenant = await tenantOf(sandbox, world);
    await sandbox.eventually(() => create(tenant, 'plain', {}));
    await expect(create(tenant, 'token', ENTRA)).rejects.toThrow('use-controller-identity');
    const limited = await tenantOf(sandbox, world, { name: 'limited', apiGroups: [ControlPlane.group] });
    await sandbox.eventually(() =>
      expect(create(limited, 'borrowed', {})).rejects.toThrow('a ManagedCluster, which you may not create'),
    );
  },
);

test.concurrent('an annotated ManagedCluster and its pool are adopted as they are', async () => {
  const world = await createWorld();
  const annotated = (resource) => ({
    ...resource,
    metadata: { ...resource.metadata, annotations: { [`${ANNOTATION}-adopt`]: 'true' }, labels: world.shard },
  });
  await world.apply(group(), managedCluster({ agentPoolProfiles: [{ name: 'pool' }] }));
  await sandbox.eventually(async () => (await world.get(OperatorCluster)).status?.agentPoolProfiles !== undefined);
  await world.apply(
    annotated(managedCluster({ agentPoolProfiles: [{ name: 'pool' }] })),
    annotated(agentPool({ count: 4 })),
  );
  await world.ready(Pool, 'demo-pool');
  expect((await world.get(MachinePool, 'demo-pool')).spec).toMatchObject({ clusterName: 'demo', replicas: 4 });
  await world.ready(Infrastructure);
  expect((await world.get(OperatorCluster)).spec).not.toHaveProperty('agentPoolProfiles');
});
