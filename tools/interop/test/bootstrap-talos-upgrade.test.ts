import { expect, test } from '@jest/globals';
import { Deployment, InventoryEntry, useManagementCluster } from '@pentad/interop';
import { standInCrd } from '@pentad/sandbox';
import { contractLabels, defineKind, formatYamlDocuments } from '@pentad/shared-runtime';
import { BOOTSTRAP, object, talos, TalosConfig, worker } from './support/talos.ts';

const cluster = await useManagementCluster();
const { sandbox, clusterctl } = cluster;
const OldConfig = defineKind({ ...TalosConfig, apiVersion: `${BOOTSTRAP}/v1alpha3` });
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
    standInCrd(OldConfig, contractLabels({ v1beta1: 'v1alpha3' })),
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: deployment, spec: { selector, template: pod } },
  ];
  const releaseSeries = [{ major: 0, minor: 6, contract: 'v1beta1' }];
  const metadata = { apiVersion: InventoryEntry.apiVersion, kind: 'Metadata', releaseSeries };
  return {
    'bootstrap-components.yaml': formatYamlDocuments(components),
    'metadata.yaml': formatYamlDocuments([metadata]),
  };
}

test("clusterctl plans and applies the upgrade from the original's v0.6.12, and stored configs open", async () => {
  const original = { ...talos, version: '0.6.12' };
  await clusterctl.offer(original, originalRelease());
  await clusterctl.init(original);
  const namespace = await sandbox.namespace();
  const [stored] = await cluster.eventually(() =>
    sandbox.apply([object(OldConfig, 'old', worker('old'))], { namespace }),
  );

  await clusterctl.offer(talos);
  const plan = await clusterctl.run(['upgrade', 'plan']);
  expect(plan).toMatch(new RegExp(`bootstrap-talos +cabpt-system +BootstrapProvider +v0.6.12 +v${talos.version}`));
  await clusterctl.run(['upgrade', 'apply', '--bootstrap', `talos:v${talos.version}`]);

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
});
