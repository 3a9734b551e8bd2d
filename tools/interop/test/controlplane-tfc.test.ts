import { expect, test } from '@jest/globals';
import { ManagementCluster, moveClusters, useManagementCluster } from '@pentad/interop';
import { loadSetup } from '@pentad/sandbox';
import { isConditionTrue, Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';

const PROVIDER = 'controlplane-tfc';
const { prepareExample } = await import(`${providerDirectory(PROVIDER)}/sandbox/example.ts`);
const cluster = await useManagementCluster({ providers: [PROVIDER] });
const { sandbox } = cluster;
const { client } = sandbox;

/** The example, whose module hands on the sandbox's own kubeconfig: core dials it before it copies provider IDs. */
async function example() {
  const namespace = await sandbox.namespace();
  const services = await sandbox.startServices(await loadSetup(PROVIDER), { namespace });
  await sandbox.launch(PROVIDER, { namespace, services, args: ['--poll-interval=200ms'] });
  const [token, managed, controlPlane, ...pool] = await prepareExample(services.simulator);
  token.stringData.kubeconfig = sandbox.kubeconfigText();
  const secretKeyRef = { name: token.metadata.name, key: 'kubeconfig' };
  controlPlane.spec.variables = [{ name: 'kubeconfig', valueFrom: { secretKeyRef } }];
  const ref = (name) => ({ namespace, name });
  const runs = () => services.simulator.workspaces.map((workspace) => workspace.runs.map(({ status }) => status));
  return { namespace, services, ref, runs, token, managed, controlPlane, pool };
}

function isUp(ref) {
  return cluster.eventually(async () => {
    const { spec, status } = await client.get(Cluster, ref);
    expect(spec.controlPlaneEndpoint).toEqual({ host: '127.0.0.1', port: 6443 });
    expect(status.initialization).toEqual({ infrastructureProvisioned: true, controlPlaneInitialized: true });
    expect(isConditionTrue(status.conditions, 'ControlPlaneAvailable')).toBe(true);
  });
}

test.each(['the control plane alone', 'both references'])(
  'as %s, it takes a Cluster through its life',
  async (role) => {
    const { namespace, ref, runs, token, managed, controlPlane, pool } = await example();
    if (role === 'both references') managed.spec.infrastructureRef = managed.spec.controlPlaneRef;
    await sandbox.apply([token, managed, controlPlane, ...pool], { namespace });
    const hasNodes = (count) =>
      cluster.eventually(async () => {
        const ids = Array.from({ length: count }, (_, index) => `local://managed/managed-workers-${index}`);
        expect((await client.get(MachinePool, ref('managed-workers'))).spec.providerIDList).toEqual(ids);
      });
    await isUp(ref('managed'));
    expect(secretText(await client.get(Secret, ref('managed-kubeconfig')), 'value')).toBe(sandbox.kubeconfigText());
    await hasNodes(2);

    const kind = await client.discover(controlPlane);
    await client.patch(kind, ref('managed'), { spec: { version: '1.34' } });
    await client.patch(MachinePool, ref('managed-workers'), { spec: { replicas: 3 } });
    await hasNodes(3);
    await cluster.eventually(async () =>
      expect((await client.get(kind, ref('managed'))).status.version).toBe('v1.34.0'),
    );

    await client.delete(Cluster, ref('managed'));
    await cluster.eventually(async () => expect(await client.find(Cluster, ref('managed'))).toBeUndefined());
    expect(runs()).toEqual([Array(3).fill('applied'), Array(3).fill('applied')]);
  },
);

test('clusterctl move carries a managed cluster and its pool, with no write to the service', async () => {
  const { namespace, services, ref, runs, token, managed, controlPlane, pool } = await example();
  token.metadata.labels = { 'clusterctl.cluster.x-k8s.io/move': '' };
  await sandbox.apply([token, managed, controlPlane, ...pool], { namespace });
  await using target = await ManagementCluster.start({ providers: [PROVIDER] });
  await target.sandbox.launch(PROVIDER, { services, args: ['--poll-interval=200ms'] });
  const { resources } = await loadProvider(PROVIDER);
  const kinds = resources.filter(({ kind }) => /^TFCManaged(ControlPlane|MachinePool)$/.test(kind));
  const objectsIn = async (place) =>
    (await Promise.all(kinds.map((kind) => place.sandbox.client.list(kind, { namespace })))).flat();
  const areReadyIn = (place) =>
    place.eventually(async () => {
      const ready = (await objectsIn(place)).map(({ status }) => isConditionTrue(status?.conditions, 'Ready'));
      expect(ready).toEqual([true, true]);
    });
  const writes = () => services.simulator.requests.filter(({ route }) => !route.startsWith('GET '));
  await areReadyIn(cluster);
  const before = writes();

  await moveClusters(cluster, target, namespace);
  await areReadyIn(target);
  await cluster.eventually(async () => expect(await objectsIn(cluster)).toEqual([]));
  await cluster.eventually(async () => expect(await client.list(Secret, { namespace })).toEqual([]));
  const kubeconfig = await target.sandbox.client.get(Secret, ref('managed-kubeconfig'));
  expect(secretText(kubeconfig, 'value')).toBe(sandbox.kubeconfigText());
  expect(writes()).toEqual(before);

  // It is the owner there, with no step by a person.
  await target.sandbox.client.delete(Cluster, ref('managed'));
  await target.eventually(async () => expect(await objectsIn(target)).toEqual([]));
  expect(runs()).toEqual([Array(2).fill('applied'), Array(2).fill('applied')]);
});

test('a ClusterClass gives each Cluster a workspace of its own', async () => {
  const { namespace, ref, runs, token, controlPlane } = await example();
  const { apiVersion } = controlPlane;
  const spec = { ...controlPlane.spec, version: undefined, workspace: undefined };
  const template = (kind, spec) => ({ apiVersion, kind, metadata: { name: 'base' }, spec: { template: { spec } } });
  const templateRef = (kind) => ({ templateRef: { apiVersion, kind, name: 'base' } });
  const [PLANE, INFRASTRUCTURE] = ['TFCManagedControlPlaneTemplate', 'TFCManagedClusterTemplate'];
  const definition = {
    selector: { apiVersion, kind: PLANE, matchResources: { controlPlane: true } },
    jsonPatches: [
      {
        op: 'add',
        path: '/spec/template/spec/workspace',
        valueFrom: { template: '{{ .builtin.cluster.name }}-cluster' },
      },
    ],
  };
  const core = (kind, spec) => ({ apiVersion: Cluster.apiVersion, kind, metadata: { name: 'managed' }, spec });
  const manifests = [
    token,
    template(PLANE, spec),
    template(INFRASTRUCTURE, {}),
    core('ClusterClass', {
      controlPlane: templateRef(PLANE),
      infrastructure: templateRef(INFRASTRUCTURE),
      patches: [{ name: 'workspace', definitions: [definition] }],
    }),
    core('Cluster', { topology: { classRef: { name: 'managed' }, version: 'v1.34.3' } }),
  ];
  await sandbox.apply(manifests, { namespace });
  await isUp(ref('managed'));
  expect(runs()).toEqual([['applied'], []]);
});
