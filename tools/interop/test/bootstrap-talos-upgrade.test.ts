import { expect, test } from '@jest/globals';
import { Deployment, InventoryEntry, openGuide, useManagementCluster } from '@pentad/interop';
import { standInCrd } from '@pentad/sandbox';
import { CustomResourceDefinition, defineKind, resourceName } from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { BOOTSTRAP, object, talos, TalosConfig, worker } from './support/talos.ts';

const cluster = await useManagementCluster();
const { sandbox, clusterctl } = cluster;
const OldConfig = defineKind({ ...TalosConfig, apiVersion: `${BOOTSTRAP}/v1alpha3` });
const OldTemplate = defineKind({ ...OldConfig, kind: 'TalosConfigTemplate', plural: 'talosconfigtemplates' });
const deployment = { namespace: 'cabpt-system', name: 'cabpt-controller-manager' };
const selector = {
  matchLabels: { 'cluster.x-k8s.io/provider': 'bootstrap-talos', 'control-plane': 'controller-manager' },
};

/** As much of the Go original's v0.6.12 as an upgrade meets: its names, its selector and its storage version. */
function originalRelease() {
  const pod = {
    metadata: { labels: selector.matchLabels },
    spec: { containers: [{ name: 'manager', image: 'localhost/original:v0.6.12' }] },
  };
  const components = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: deployment.namespace } },
    ...[OldConfig, OldTemplate].map((kind) => standInCrd(kind, contractLabels({ v1beta1: 'v1alpha3' }))),
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: deployment, spec: { selector, template: pod } },
  ];
  const releaseSeries = [{ major: 0, minor: 6, contract: 'v1beta1' }];
  const metadata = { apiVersion: InventoryEntry.apiVersion, kind: 'Metadata', releaseSeries };
  return {
    'bootstrap-components.yaml': formatYamlDocuments(components),
    'metadata.yaml': formatYamlDocuments([metadata]),
  };
}

test("the migration guide leads from the original's v0.6.12 and back, and stored configs open on both sides", async () => {
  const original = { ...talos, version: '0.6.12' };
  await clusterctl.offer(original, originalRelease());
  await clusterctl.init(original);
  const namespace = await sandbox.namespace();
  const [stored] = await cluster.eventually(() =>
    sandbox.apply([object(OldConfig, 'old', worker('old'))], { namespace }),
  );

  const status = { ready: true, dataSecretName: 'old-bootstrap-data', talosConfig: 'context: old' };
  await sandbox.client.patch(OldConfig, { ...stored.metadata, subresource: 'status' }, { status });

  await clusterctl.offer(talos);
  const follow = await openGuide(cluster, talos, { OLD_VERSION: 'v0.6.12' });
  expect(await follow('Preflight')).toMatch(/takeover +TalosConfig .* old /);
  await follow('Backup');
  const plan = await clusterctl.run(['upgrade', 'plan']);
  expect(plan).toMatch(new RegExp(`bootstrap-talos +cabpt-system +BootstrapProvider +v0.6.12 +v${talos.version}`));
  await follow('Swap');

  const entry = await sandbox.client.get(InventoryEntry, { namespace: 'cabpt-system', name: 'bootstrap-talos' });
  expect(entry.version).toBe(`v${talos.version}`);
  const { spec } = await sandbox.client.get(Deployment, deployment);
  expect(spec.selector).toEqual(selector);
  expect(spec.template.spec.containers[0].image).toBe(`localhost/pentad/bootstrap-talos:v${talos.version}`);

  await cluster.runProvider(talos, deployment);
  for (const kind of [OldConfig, TalosConfig]) {
    const config = await cluster.eventually(() => sandbox.client.get(kind, stored.metadata));
    expect(config).toMatchObject({ metadata: { uid: stored.metadata.uid }, spec: worker('old') });
  }
  await cluster.eventually(() => follow('Check'));

  await follow('The way back');
  const crd = await sandbox.client.get(CustomResourceDefinition, { name: resourceName(OldConfig) });
  expect([crd.spec.versions.map(({ name }) => name), crd.status.storedVersions]).toEqual([['v1alpha3'], ['v1alpha3']]);
  expect((await cluster.eventually(() => sandbox.client.get(OldConfig, stored.metadata))).status).toMatchObject(status);
  const metadata = { namespace, name: 'old', labels: { back: 'again' } };
  expect(await sandbox.client.apply(OldConfig, { metadata })).toMatchObject({ metadata });
});
