import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment, foreignCrds, ManagementCluster } from '@pentad/interop';
import { loadSetup } from '@pentad/sandbox';
import { encodeSecretData, findCondition, Secret } from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';
import { ROOT } from '@pentad/toolchain/workspace';
import { expectSoundPod } from './support/pods.ts';

const provider = await loadProvider('turtles-rancher');
const [CAPIProvider] = provider.resources;
const crds = await foreignCrds([provider]);
const AVAILABLE = [{ type: 'Available', status: 'True', reason: 'Available' }];

/** Rancher, and a second way into the same API server, which plays the workload cluster. */
async function surroundings({ sandbox }) {
  const { rancher } = await sandbox.startServices(await loadSetup(provider.name));
  const workload = await sandbox.proxy();
  return { rancher, workload, reach: [rancher, workload].map(({ url }) => Number(new URL(url).port)) };
}

async function applyExample({ sandbox }, file, namespace) {
  const text = await readFile(path.join(providerDirectory(provider.name), 'examples', file), 'utf8');
  return sandbox.apply(text, { namespace });
}

async function expectToImport(cluster, { rancher, workload }) {
  const { sandbox } = cluster;
  const { client } = sandbox;
  const ref = { namespace: await sandbox.namespace(), name: 'demo' };
  await client.create(Secret, {
    metadata: { ...ref, name: 'demo-kubeconfig', labels: { [CLUSTER_NAME_LABEL]: ref.name } },
    data: encodeSecretData({ value: sandbox.kubeconfigText({ server: workload.url }) }),
  });
  const [, controlPlane] = await applyExample(cluster, 'import.yaml', ref.namespace);
  const status = { initialization: { controlPlaneInitialized: true }, conditions: AVAILABLE };
  await client.patch(await client.discover(controlPlane), { ...ref, subresource: 'status' }, { status });
  const record = await cluster.eventually(async () => (await rancher.readyRecordOf(ref)) ?? false);
  expect(record).toMatchObject({
    metadata: { labels: { environment: 'staging' } },
    spec: { description: 'The demo cluster' },
  });
  await client.delete(Cluster, ref);
  await cluster.eventually(async () => expect(await rancher.recordsOf(ref)).toEqual([]));
}

function expectReady(cluster, namespace, expected) {
  return cluster.eventually(async () => {
    const { status } = await cluster.sandbox.client.get(CAPIProvider, { namespace, name: 'cluster-api' });
    expect(findCondition(status.conditions, 'Ready')).toMatchObject(expected);
  });
}

test("installed alone by clusterctl, its Pod imports the example, and leaves clusterctl's own core alone", async () => {
  await using cluster = await ManagementCluster.start({ crds });
  const outside = await surroundings(cluster);
  const pod = await cluster.install(provider, { reach: outside.reach });
  await expectToImport(cluster, outside);

  const namespace = await cluster.sandbox.namespace();
  await applyExample(cluster, 'provider-offline.yaml', namespace);
  const message = expect.stringContaining('already installed in the namespace capi-system');
  await expectReady(cluster, namespace, { reason: 'MoreThanOneExists', message });
  const user = `system:serviceaccount:${provider.install.namespace}:${provider.install.serviceAccount}`;
  expect(await cluster.sandbox.audit.writes({ user, resource: 'clusterroles', verb: 'delete' })).toEqual([]);
  await expectSoundPod(cluster, pod);
});

test('installed alone by Helm, its Pod imports one example and installs the other', async () => {
  await using cluster = await ManagementCluster.start({ core: 'stand-in', crds });
  const { sandbox } = cluster;
  const outside = await surroundings(cluster);
  const home = provider.install.namespace;
  const chart = path.join(ROOT, 'charts', provider.name);
  await cluster.helm('install', 'rancher-turtles', chart, '--namespace', home, '--create-namespace');
  const core = ['enabled=true', 'core.version=v1.13.3', 'core.fetchConfig.url=https://example.test/v1.13.3/c.yaml'];
  const values = [...core.map((value) => `cluster-api-operator.cluster-api.${value}`), 'imagePullSecrets={mirror}'];
  const rendered = await cluster.helm('template', chart, ...values.map((value) => `--set=${value}`));
  expect(rendered).toContain('rke-machine.cattle.io');
  expect(JSON.parse(/--core-provider=(\{.*\})/.exec(rendered)[1])).toEqual({
    namespace: 'cattle-capi-system',
    spec: {
      version: 'v1.13.3',
      enableAutomaticUpdate: false,
      configSecret: { name: 'capi-env-variables' },
      fetchConfig: { url: 'https://example.test/v1.13.3/c.yaml' },
      deployment: { imagePullSecrets: [{ name: 'mirror' }] },
    },
  });
  const pod = await cluster.runProvider(provider, { namespace: home, reach: outside.reach });
  await expectToImport(cluster, outside);

  const namespace = await sandbox.namespace();
  await applyExample(cluster, 'provider-offline.yaml', namespace);
  const manager = { namespace, name: 'example-controller-manager', subresource: 'status' };
  await cluster.eventually(() => sandbox.client.patch(Deployment, manager, { status: { conditions: AVAILABLE } }));
  await expectReady(cluster, namespace, { status: 'True' });
  await expectSoundPod(cluster, pod);
});
