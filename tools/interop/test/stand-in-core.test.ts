import { describe, expect, test } from '@jest/globals';
import { createKubeconfig, useManagementCluster } from '@pentad/interop';
import { standInCrd } from '@pentad/sandbox';
import { defineKind } from '@pentad/shared-runtime';
import { Cluster, contractLabels, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';

const apiGroup = 'infrastructure.cluster.x-k8s.io';
const kindOf = (kind) => defineKind({ apiVersion: `${apiGroup}/v1`, kind, plural: `${kind.toLowerCase()}s` });
const [Modern, Older] = ['Modern', 'Older'].map(kindOf);
const crds = [
  standInCrd(Modern, contractLabels({ v1beta2: 'v1' })),
  standInCrd(Older, contractLabels({ v1beta1: 'v1' })),
];
const cores = {
  real: await useManagementCluster({ crds }),
  'stand-in': await useManagementCluster({ crds, core: 'stand-in' }),
};
const controlPlaneEndpoint = { host: '127.0.0.1', port: 6443 };
const label = { 'cluster.x-k8s.io/cluster-name': 'c' };

async function scene(cluster) {
  const { client } = cluster.sandbox;
  const namespace = await cluster.sandbox.namespace();
  await createKubeconfig(cluster.sandbox, { namespace, name: 'c' });
  const get = (kind, name) => client.get(kind, { namespace, name });
  return {
    get,
    gone: (kind, name) => cluster.eventually(async () => !(await client.find(kind, { namespace, name }))),
    remove: (kind, name) => client.delete(kind, { namespace, name }),
    patch: (kind, name, patch) => client.patch(kind, { namespace, name }, patch),
    report: (kind, name, status) => client.patch(kind, { namespace, name, subresource: 'status' }, { status }),
    shows: (kind, name, part) => cluster.eventually(async () => expect(await get(kind, name)).toMatchObject(part)),
    async create(kind, name, spec = {}) {
      await client.create(kind, { metadata: { namespace, name }, spec });
      return { apiGroup, kind: kind.kind, name };
    },
  };
}

const having = (condition) => ({ conditions: expect.arrayContaining([expect.objectContaining(condition)]) });

// Every provider's quick tests rest on the stand-in, so each of these must hold under both.
describe.each(Object.keys(cores))('the %s core', (name) => {
  test('plainly owns the parts of a Cluster, and reads each under its own contract', async () => {
    const { create, get, report, shows } = await scene(cores[name]);
    const infrastructureRef = await create(Older, 'net', { controlPlaneEndpoint });
    await create(Cluster, 'c', { infrastructureRef, controlPlaneRef: await create(Modern, 'plane') });
    await report(Older, 'net', {
      ready: true,
      failureDomains: { b: { controlPlane: false }, a: { controlPlane: true } },
    });
    const failureDomains = [{ name: 'a', controlPlane: true }, { name: 'b' }];
    await shows(Cluster, 'c', { spec: { controlPlaneEndpoint }, status: { failureDomains, phase: 'Provisioned' } });
    await shows(Older, 'net', { metadata: { labels: label, ownerReferences: [{ kind: 'Cluster' }] } });
    expect((await get(Older, 'net')).metadata.ownerReferences[0].controller).toBeUndefined();

    const available = { type: 'Available', status: 'False', reason: 'Starting', message: 'soon' };
    await report(Modern, 'plane', { initialized: true, ready: true, conditions: [available] });
    await shows(Cluster, 'c', { status: having({ ...available, type: 'ControlPlaneAvailable' }) });
    expect((await get(Cluster, 'c')).status.initialization.controlPlaneInitialized).toBeUndefined();
    await report(Modern, 'plane', { initialization: { controlPlaneInitialized: true } });
    await shows(Cluster, 'c', { status: having({ type: 'ControlPlaneInitialized', status: 'True' }) });
  });

  test("controls a Machine's config and instance, and copies what they report", async () => {
    const { create, report, shows } = await scene(cores[name]);
    await create(Cluster, 'c', { controlPlaneEndpoint, infrastructureRef: await create(Modern, 'net') });
    const configRef = await create(Modern, 'config');
    const infrastructureRef = await create(Older, 'vm', { providerID: 'test://1', failureDomain: 'b' });
    await create(Machine, 'm', { clusterName: 'c', bootstrap: { configRef }, infrastructureRef });
    const metadata = { labels: label, ownerReferences: [{ kind: 'Machine', name: 'm', controller: true }] };
    await shows(Modern, 'config', { metadata });
    await shows(Older, 'vm', { metadata });
    await shows(Machine, 'm', {
      status: { phase: 'Pending', ...having({ type: 'BootstrapConfigReady', status: 'False' }) },
    });

    await report(Modern, 'config', { dataSecretName: 'data', initialization: { dataSecretCreated: true } });
    const bootstrapped = { phase: 'Provisioning', ...having({ type: 'BootstrapConfigReady', status: 'True' }) };
    await shows(Machine, 'm', { spec: { bootstrap: { dataSecretName: 'data' } }, status: bootstrapped });
    const addresses = [{ type: 'InternalIP', address: '127.0.0.4' }];
    await report(Older, 'vm', { addresses, failureDomain: 'c', ready: true });
    await shows(Machine, 'm', {
      spec: { providerID: 'test://1', failureDomain: 'b' },
      status: {
        addresses,
        failureDomain: 'c',
        phase: 'Provisioned',
        initialization: { infrastructureProvisioned: true },
      },
    });
  });

  test("follows a pool's config and its provider IDs", async () => {
    const { create, report, shows } = await scene(cores[name]);
    const [infrastructure, plane] = [
      await create(Modern, 'net', { controlPlaneEndpoint }),
      await create(Modern, 'plane'),
    ];
    await create(Cluster, 'c', { infrastructureRef: infrastructure, controlPlaneRef: plane });
    await report(Modern, 'net', { initialization: { provisioned: true } });
    await report(Modern, 'plane', { initialization: { controlPlaneInitialized: true } });
    const providerIDList = ['test://1', 'test://2'];
    const infrastructureRef = await create(Modern, 'set', { providerIDList });
    const spec = { clusterName: 'c', bootstrap: { configRef: await create(Older, 'config') }, infrastructureRef };
    await create(MachinePool, 'p', { clusterName: 'c', replicas: 2, template: { spec } });
    await report(Modern, 'set', { ready: true, replicas: 2 });
    for (const dataSecretName of ['first', 'second']) {
      await report(Older, 'config', { ready: true, dataSecretName });
      const template = { spec: { bootstrap: { dataSecretName } } };
      await shows(MachinePool, 'p', { spec: { providerIDList, template }, status: { replicas: 2 } });
    }
    await shows(Modern, 'set', {
      metadata: { labels: label, ownerReferences: [{ kind: 'MachinePool', controller: true }] },
    });
  });

  test('deletes the instance, the config, the control plane and the network, each after the one before', async () => {
    const { create, get, gone, patch, remove, shows } = await scene(cores[name]);
    const order = ['vm', 'config', 'plane', 'net'];
    const [vm, configRef, controlPlaneRef, net] = await Promise.all(order.map((each) => create(Modern, each)));
    for (const each of order) await patch(Modern, each, { metadata: { finalizers: ['test.example/hold'] } });
    await create(Cluster, 'c', { infrastructureRef: net, controlPlaneRef });
    await create(Machine, 'm', { clusterName: 'c', bootstrap: { configRef }, infrastructureRef: vm });
    for (const each of order) await shows(Modern, each, { metadata: { ownerReferences: [{}] } });
    await remove(Cluster, 'c');
    for (const [index, each] of order.entries()) {
      await shows(Modern, each, { metadata: { deletionTimestamp: expect.any(String) } });
      for (const later of order.slice(index + 1))
        expect((await get(Modern, later)).metadata.deletionTimestamp).toBeUndefined();
      await patch(Modern, each, { metadata: { finalizers: null } });
    }
    await gone(Cluster, 'c');
  });

  test('adopts nothing while the Cluster is paused', async () => {
    const { create, get, patch, shows } = await scene(cores[name]);
    await create(Cluster, 'c', { paused: true, infrastructureRef: await create(Modern, 'net') });
    await shows(Cluster, 'c', { status: having({ type: 'Paused', status: 'True' }) });
    expect((await get(Modern, 'net')).metadata.ownerReferences).toBeUndefined();
    await patch(Cluster, 'c', { spec: { paused: false } });
    await shows(Modern, 'net', { metadata: { ownerReferences: [{ name: 'c' }] } });
  });
});
