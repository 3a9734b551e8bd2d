import { expect, test } from '@jest/globals';
import { Deployment, openGuide, useManagementCluster } from '@pentad/interop';
import { loadSetup, standInCrd } from '@pentad/sandbox';
import { Namespace } from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';

const provider = await loadProvider('controlplane-tfc');
const { prepareExample } = await import(`${providerDirectory(provider.name)}/sandbox/example.ts`);
const kinds = provider.resources.slice(0, 2);
const crds = kinds.map((kind) => standInCrd(kind, contractLabels({ v1beta1: 'v1alpha1' })));
const cluster = await useManagementCluster({ core: 'stand-in', crds });
const { sandbox } = cluster;

test("the migration guide leads from the original's CRDs and Deployment to a ready cluster, and back", async () => {
  const old = { namespace: provider.install.namespace, name: 'original' };
  const labels = { app: old.name };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'manager', image: 'localhost/original' }] } };
  await sandbox.client.create(Namespace, { metadata: { name: old.namespace } });
  await sandbox.client.create(Deployment, { metadata: old, spec: { selector: { matchLabels: labels }, template } });
  const replicas = async () => (await sandbox.client.get(Deployment, old)).spec.replicas;
  const namespace = await sandbox.namespace();
  const { simulator } = await sandbox.startServices(await loadSetup(provider.name), { namespace });
  await sandbox.apply(await prepareExample(simulator), { namespace });

  const follow = await openGuide(cluster, provider, { OLD: old.name });
  expect(await follow('Preflight')).toContain('takeover: 2');
  await follow('Backup');
  await follow('Swap');
  expect(await replicas()).toBe(0);

  await sandbox.kubectl(['-n', old.namespace, 'create', 'configmap', 'ca', `--from-file=ca.pem=${simulator.caFile}`]);
  const values = {
    extraEnv: { TFE_ADDRESS: simulator.address, SSL_CERT_FILE: '/ca/ca.pem' },
    volumes: [{ name: 'ca', configMap: { name: 'ca' } }],
    volumeMounts: [{ name: 'ca', mountPath: '/ca' }],
  };
  const chart = `${providerDirectory(provider.name)}/../../charts/${provider.name}`;
  await cluster.helm('upgrade', 'captfc', chart, '-n', old.namespace, '--set-json', JSON.stringify(values));
  await cluster.runProvider(provider, { namespace: old.namespace, reach: simulator.ports });
  await follow('Check');

  await follow('The way back');
  expect(await replicas()).toBe(1);
  for (const kind of kinds) expect(await sandbox.client.list(kind)).toMatchObject([{ status: { ready: true } }]);
});
