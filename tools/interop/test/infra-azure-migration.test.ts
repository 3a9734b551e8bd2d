import { readFile } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { Deployment, createKubeconfig, InventoryEntry, openGuide, useManagementCluster } from '@pentad/interop';
import { standInCrd } from '@pentad/sandbox';
import { CustomResourceDefinition, resourceName, Secret } from '@pentad/shared-runtime';
import { Cluster, contractLabels, Machine } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { providerDirectory } from '@pentad/toolchain/providers';
import { AzureCluster, AzureMachine, deployment, provider, runAgainstSimulator } from './support/azure.ts';

const { Fleet, machineSpecFor, referenceTo } = await import(`${providerDirectory(provider.name)}/sandbox/fleet.ts`);
const cluster = await useManagementCluster();
const { sandbox, clusterctl } = cluster;
const { client } = sandbox;

/** As much of the Go original's v1.26.0 as an upgrade meets: its names and its selector. */
function originalRelease() {
  const labels = { 'cluster.x-k8s.io/provider': 'infrastructure-azure', 'control-plane': deployment.name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'manager', image: 'localhost/original' }] } };
  const components = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: deployment.namespace } },
    ...provider.resources.map((kind) => standInCrd(kind, contractLabels({ v1beta1: 'v1beta1' }))),
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: deployment,
      spec: { selector: { matchLabels: labels }, template },
    },
  ];
  const releaseSeries = [{ major: 1, minor: 26, contract: 'v1beta1' }];
  const metadata = { apiVersion: InventoryEntry.apiVersion, kind: 'Metadata', releaseSeries };
  return {
    'infrastructure-components.yaml': formatYamlDocuments(components),
    'metadata.yaml': formatYamlDocuments([metadata]),
  };
}

/** Stores a cluster that was built under contract v1beta1, and waits until core has taken it for provisioned. */
async function storeBuiltCluster(namespace) {
  const text = await readFile(`${providerDirectory(provider.name)}/test/fixtures/format-1.json`, 'utf8');
  const { objects, resources } = JSON.parse(text.replaceAll('NAMESPACE', namespace));
  await createKubeconfig(sandbox, { namespace, name: 'demo' });
  await Fleet.start(client, namespace);
  for (const { status, ...object } of objects) {
    const { name, annotations, labels } = object.metadata;
    // No controller runs here that would lift it.
    delete annotations['clusterctl.cluster.x-k8s.io/block-move'];
    const kind = object.kind === AzureCluster.kind ? AzureCluster : AzureMachine;
    if (kind === AzureCluster) object.spec.identityRef.name = 'fleet';
    await client.create(kind, object);
    await client.patch(kind, { namespace, name, subresource: 'status' }, { status });
    const metadata = {
      namespace,
      name,
      labels: name === 'cp' ? { ...labels, 'cluster.x-k8s.io/control-plane': '' } : labels,
    };
    if (kind === AzureMachine) await client.create(Machine, { metadata, spec: machineSpecFor('demo', name) });
    else await client.create(Cluster, { metadata, spec: { infrastructureRef: referenceTo(kind, name) } });
  }
  const machines = () =>
    cluster.eventually(async () => {
      const all = await client.list(Machine, { namespace });
      expect(all.map(({ status }) => status?.initialization?.infrastructureProvisioned)).toEqual([true, true]);
      return all.map(({ metadata: { uid, deletionTimestamp } }) => ({ uid, deletionTimestamp }));
    });
  return { resources, machines, before: await machines() };
}

test("the migration guide leads from the original's v1.26.0 to a ready cluster, and back", async () => {
  const original = { ...provider, version: '1.26.0' };
  await clusterctl.offer(original, originalRelease());
  await clusterctl.init(original);
  const namespace = await sandbox.namespace();
  const ref = { namespace, name: 'demo' };
  await createKubeconfig(sandbox, ref);
  const fleet = await cluster.eventually(() => Fleet.start(client, namespace));
  await fleet.addCluster(ref.name);
  const oldNamespace = await sandbox.namespace();
  const old = await storeBuiltCluster(oldNamespace);
  const installed = async () =>
    (await client.get(InventoryEntry, { ...deployment, name: 'infrastructure-azure' })).version;

  await clusterctl.offer(provider);
  const follow = await openGuide(cluster, provider, { OLD_VERSION: 'v1.26.0' });
  expect(await follow('Preflight')).toMatch(/takeover +AzureCluster .* demo /);
  await follow('Backup');
  expect(await follow('Swap')).toContain('demo patched');
  expect(await installed()).toBe(`v${provider.version}`);

  const { azure, pod } = await runAgainstSimulator(cluster, old.resources);
  await follow('Check');
  await cluster.eventually(async () => {
    const objects = await Promise.all(
      [AzureCluster, AzureMachine].map((kind) => client.list(kind, { namespace: oldNamespace })),
    );
    expect(objects.flat().map(({ status }) => status.initialization?.provisioned)).toEqual([true, true, true]);
    expect((await client.get(Cluster, { namespace: oldNamespace, name: 'demo' })).status.failureDomains).toHaveLength(
      3,
    );
  });
  expect(await old.machines()).toEqual(old.before);
  expect(azure.writes.filter(({ id }) => !id.startsWith('/subscriptions/demo/'))).toEqual([]);
  // Core set its owner reference before the swap. Once that is gone, it writes through the new version.
  await client.patch(AzureCluster, ref, { metadata: { ownerReferences: null } });
  const args = ['get', 'azurecluster', 'demo', '-n', namespace, '--show-managed-fields', '-o', 'yaml'];
  await cluster.eventually(async () => expect((await sandbox.kubectl(args)).stdout).toContain('/v1alpha5'));
  const built = azure.resources();
  expect(built).not.toEqual([]);

  // No controller here ends a Pod with its Deployment.
  const endPod = async () => {
    await cluster.eventually(async () => !(await client.find(Deployment, deployment)));
    await pod.stop();
    await sandbox.kubectl(['delete', 'pod', pod.object.metadata.name, '-n', deployment.namespace, '--force']);
  };
  await Promise.all([follow('The way back'), endPod()]);
  expect(await installed()).toBe('v1.26.0');
  expect((await client.get(Cluster, ref)).spec.paused).toBe(false);
  expect(await client.get(provider.resources[0], ref)).toMatchObject({ status: { ready: true } });
  expect(azure.resources()).toEqual(built);
  expect((await client.list(Secret)).flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
  for (const kind of provider.resources) {
    const { metadata, status } = await client.get(CustomResourceDefinition, { name: resourceName(kind) });
    expect(status.storedVersions).toEqual(['v1beta1']);
    expect(Object.keys(metadata.labels).filter((name) => name.startsWith('cluster.x-k8s.io/v1'))).toEqual([
      'cluster.x-k8s.io/v1beta1',
    ]);
  }
  // Core's entry in managedFields names a version that is gone.
  const applied = await client.apply(AzureCluster, { metadata: ref, spec: { additionalTags: { back: 'again' } } });
  expect(applied.spec).toMatchObject({ location: 'westeurope', additionalTags: { back: 'again' } });
});
