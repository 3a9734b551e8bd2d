import { describe, expect, test } from '@jest/globals';
import { chosenProviders, foreignCrds, InventoryEntry, useManagementCluster } from '@pentad/interop';
import { componentsNamespace, providerLabel, providerType } from '@pentad/release';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import { expectSoundPod } from './support/pods.ts';

const providers = await chosenProviders();
const cluster = await useManagementCluster({ crds: await foreignCrds(providers) });

describe.each(providers.map((provider) => [provider.name, provider]))('%s', (_, provider) => {
  test('clusterctl init installs it with no variable set, and its Deployment runs as rendered', async () => {
    const pod = await cluster.install(provider);
    const ref = { namespace: componentsNamespace(provider), name: providerLabel(provider) };
    expect(await cluster.sandbox.client.get(InventoryEntry, ref)).toMatchObject({ version: `v${provider.version}` });
    await expectSoundPod(cluster, pod);
  });

  test('another target namespace leaves no mention of its own', async () => {
    await cluster.clusterctl.offer(provider);
    const chosen = `--${providerType(provider)}=${provider.clusterctl.name}:v${provider.version}`;
    const text = await cluster.clusterctl.run(['generate', 'provider', chosen, '--target-namespace=elsewhere']);
    const objects = parseYamlDocuments(text, 'the components');
    expect(objects.filter(({ kind }) => kind === 'Namespace')).toMatchObject([{ metadata: { name: 'elsewhere' } }]);
    const outsideSchemas = JSON.stringify(objects, (key, value) => (key === 'openAPIV3Schema' ? undefined : value));
    expect(outsideSchemas).not.toMatch(new RegExp(`[".=]${componentsNamespace(provider)}["./]`));
  });
});
