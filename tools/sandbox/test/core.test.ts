import { expect, test } from '@jest/globals';
import { defineKind, findCondition } from '@pentad/shared-runtime';
import { Cluster, contractLabels, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { CORE_USER, standInCrd, useSandbox } from '@pentad/sandbox/testing';

const apiGroup = 'core.test.example';
const kindOf = (kind) => defineKind({ apiVersion: `${apiGroup}/v1`, kind, plural: `${kind.toLowerCase()}s` });
const [Modern, Legacy, Unlabelled] = ['Modern', 'Legacy', 'Unlabelled'].map(kindOf);
const sandbox = await useSandbox({
  crds: [
    standInCrd(Modern, contractLabels({ v1beta2: 'v1alpha2_v1_v1beta3', v1beta1: 'v1alpha1' })),
    standInCrd(Legacy, contractLabels({ v1beta1: 'v1' })),
    standInCrd(Unlabelled),
  ],
});
const { client } = sandbox;
const HELD = { finalizers: ['test.example/hold'] };

async function scene(options?) {
  const namespace = await sandbox.namespace(options);
  const get = (kind, name) => client.get(kind, { namespace, name });
  return {
    namespace,
    get,
    exists: async (kind, name) => (await client.find(kind, { namespace, name })) !== undefined,
    patch: (kind, name, patch) => client.patch(kind, { namespace, name }, patch),
    report: (kind, name, status) => client.patch(kind, { namespace, name, subresource: 'status' }, { status }),
    shows: (kind, name, part) => sandbox.eventually(async () => expect(await get(kind, name)).toMatchObject(part)),
    async create(kind, metadata, spec = {}) {
      const named = typeof metadata === 'string' ? { name: metadata } : metadata;
      await client.create(kind, { metadata: { namespace, ...named }, spec });
      return { apiGroup, kind: kind.kind, name: named.name };
    },
  };
}

test.concurrent('a Machine controls its config and instance, and copies what they report', async () => {
  const { create, report, shows } = await scene();
  await create(Cluster, 'c');
  const configRef = await create(Modern, 'config');
  const infrastructureRef = await create(Modern, 'vm', { providerID: 'test://1' });
  const metadata = { name: 'm', labels: { 'cluster.x-k8s.io/control-plane': '' } };
  await create(Machine, metadata, { clusterName: 'c', bootstrap: { configRef }, infrastructureRef });
  for (const name of ['config', 'vm']) {
    const ownerReferences = [{ kind: 'Machine', name: 'm', controller: true }];
    await shows(Modern, name, { metadata: { ownerReferences, labels: { 'cluster.x-k8s.io/cluster-name': 'c' } } });
  }
  await report(Modern, 'config', { dataSecretName: 'data', initialization: { dataSecretCreated: true } });
  await shows(Machine, 'm', { spec: { bootstrap: { dataSecretName: 'data' } }, status: { phase: 'Provisioning' } });
  const addresses = [{ type: 'InternalIP', address: '10.0.0.4' }];
  await report(Modern, 'vm', { addresses, initialization: { provisioned: true } });
  await shows(Machine, 'm', { spec: { providerID: 'test://1' }, status: { addresses, phase: 'Provisioned' } });
  const initialization = { infrastructureProvisioned: true, controlPlaneInitialized: true };
  await shows(Cluster, 'c', { status: { initialization } });
});

test.concurrent('a Cluster plainly owns its parts, and reads each under its own contract', async () => {
  const { create, get, report, shows } = await scene();
  const controlPlaneEndpoint = { host: 'api.example', port: 6443 };
  const infrastructureRef = await create(Legacy, 'net', { controlPlaneEndpoint });
  await create(Cluster, 'c', { infrastructureRef, controlPlaneRef: await create(Modern, 'plane') });
  await report(Legacy, 'net', { ready: true, failureDomains: { b: {}, a: { controlPlane: true } } });
  const failureDomains = [{ name: 'a', controlPlane: true }, { name: 'b' }];
  await shows(Cluster, 'c', { spec: { controlPlaneEndpoint }, status: { failureDomains, phase: 'Provisioned' } });
  expect((await get(Legacy, 'net')).metadata.ownerReferences).toEqual([
    expect.not.objectContaining({ controller: true }),
  ]);

  const available = { type: 'Available', status: 'False', reason: 'Starting', message: 'soon' };
  await report(Modern, 'plane', { initialized: true, ready: true, conditions: [available] });
  const mirrored = expect.objectContaining({ ...available, type: 'ControlPlaneAvailable' });
  await shows(Cluster, 'c', { status: { conditions: expect.arrayContaining([mirrored]) } });
  expect((await get(Cluster, 'c')).status.initialization.controlPlaneInitialized).toBeUndefined();
  await report(Modern, 'plane', { initialization: { controlPlaneInitialized: true } });
  await shows(Cluster, 'c', { status: { initialization: { controlPlaneInitialized: true } } });
});

test.concurrent('a pool copies its provider IDs once status.ready is set', async () => {
  const { create, report, shows } = await scene();
  await create(Cluster, 'c');
  const providerIDList = ['test://1', 'test://2'];
  const infrastructureRef = await create(Modern, 'set', { providerIDList });
  const template = { spec: { bootstrap: { configRef: await create(Legacy, 'config') }, infrastructureRef } };
  await create(MachinePool, 'p', { clusterName: 'c', template });
  await report(Legacy, 'config', { ready: true, dataSecretName: 'data' });
  await report(Modern, 'set', { ready: true, replicas: 2 });
  const spec = { providerIDList, template: { spec: { bootstrap: { dataSecretName: 'data' } } } };
  await shows(MachinePool, 'p', { spec, status: { replicas: 2, phase: 'Provisioned' } });
});

test.concurrent('a CRD with no contract label is named in a condition', async () => {
  const { create, get } = await scene();
  await create(Cluster, 'c', { infrastructureRef: await create(Unlabelled, 'net') });
  await sandbox.eventually(async () => {
    const { message } = findCondition((await get(Cluster, 'c')).status?.conditions, 'InfrastructureReady');
    expect(message).toContain('unlabelleds.core.test.example has no contract label');
  });
});

test.concurrent('deletion takes workers, the control plane and the network, each after the one before', async () => {
  const { namespace, create, exists, get, patch, shows } = await scene();
  const order = ['vm', 'config', 'plane', 'net'];
  const [vm, configRef, controlPlaneRef, net] = await Promise.all(
    order.map((name) => create(Modern, { name, ...HELD })),
  );
  await create(Cluster, 'c', { infrastructureRef: net, controlPlaneRef });
  await create(Machine, 'm', { clusterName: 'c', bootstrap: { configRef }, infrastructureRef: vm });
  for (const name of order) await shows(Modern, name, { metadata: { ownerReferences: [{}] } });
  await client.delete(Cluster, { namespace, name: 'c' });
  for (const [index, name] of order.entries()) {
    await shows(Modern, name, { metadata: { deletionTimestamp: expect.any(String) } });
    for (const later of order.slice(index + 1)) {
      expect((await get(Modern, later)).metadata.deletionTimestamp).toBeUndefined();
    }
    await patch(Modern, name, { metadata: { finalizers: null } });
  }
  await sandbox.eventually(async () => !(await exists(Cluster, 'c')));
});

test.concurrent('it adopts nothing while paused, and nothing in a namespace that is left to the test', async () => {
  const [manual, paused] = [await scene({ core: false }), await scene()];
  await manual.create(Cluster, 'c', { infrastructureRef: await manual.create(Modern, 'net') });
  await paused.create(Cluster, 'c', { paused: true, infrastructureRef: await paused.create(Modern, 'net') });
  await paused.shows(Cluster, 'c', { status: { conditions: [{ type: 'Paused', status: 'True' }] } });
  expect((await paused.get(Modern, 'net')).metadata.ownerReferences).toBeUndefined();
  await paused.patch(Cluster, 'c', { spec: { paused: false } });
  await paused.shows(Modern, 'net', { metadata: { ownerReferences: [{ name: 'c' }] } });
  expect(await sandbox.audit.writes({ namespace: manual.namespace, user: CORE_USER })).toEqual([]);
});
