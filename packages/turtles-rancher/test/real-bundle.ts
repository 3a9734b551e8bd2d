import { beforeAll, expect, test } from '@jest/globals';
import { pushArtifact, repositoryFiles } from '@pentad/release';
import { startRegistry } from '@pentad/sandbox';
import { CustomResourceDefinition, defineKind } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { loadProvider } from '@pentad/toolchain/providers';
import { ClusterRole } from '../src/render/kinds.ts';
import { LABEL, ProviderWorld, roleOf } from './provider-world.ts';

const TalosConfigTemplate = defineKind({
  apiVersion: 'bootstrap.cluster.x-k8s.io/v1beta1',
  kind: 'TalosConfigTemplate',
  plural: 'talosconfigtemplates',
});
const MANAGER = 'cabpt-controller-manager';

/** The life of our Talos provider's bundle, from each kind of source. It needs a running controller and a core. */
export function testRealBundle({ world, web }) {
  const { sandbox, client } = world;
  const releases = {};
  let registry;
  beforeAll(async () => {
    const talos = await loadProvider('bootstrap-talos');
    const files = await repositoryFiles(talos, 'localhost/mirror');
    const [current, next] = [`v${talos.version}`, `v${talos.version.replace(/\d+$/, (patch) => Number(patch) + 1)}`];
    const components = files['bootstrap-components.yaml'];
    releases[current] = {
      ...files,
      'bootstrap-components.yaml': `${components}---\n${formatYamlDocuments([roleOf('cabpt-retired')])}`,
    };
    releases[next] = { ...files, 'bootstrap-components.yaml': components.replaceAll(current, next) };
    registry = await startRegistry(sandbox);
  });
  const sources = {
    'a ConfigMap': async (own, version, files) => {
      await own.release('talos', version, {
        metadata: files['metadata.yaml'],
        components: files['bootstrap-components.yaml'],
      });
      return { selector: { matchLabels: { release: 'talos' } } };
    },
    'a URL': (_, version, files) => {
      web.serve(`${web.url}/talos/${version}`, files);
      return { url: `${web.url}/talos/${version}/bootstrap-components.yaml` };
    },
    'an OCI artifact': async (_, version, files) => {
      await pushArtifact(files, `${registry}/talos:${version}`);
      return { oci: `http://${registry}/talos` };
    },
  };

  test.each(Object.keys(sources))('is installed, upgraded in place and removed from %s', async (source) => {
    const own = await ProviderWorld.create(sandbox);
    const [from, to] = Object.keys(releases);
    const fetchConfig = await sources[source](own, from, releases[from]);
    await own.provider('talos', { type: 'bootstrap', version: from, fetchConfig, features: {} });
    expect((await own.installed('talos', from)).status.contract).toBe('v1beta2');
    const before = await own.deployment(MANAGER);
    expect((await own.container(MANAGER)).args).toContain('--feature-gates=MachinePool=false');
    const crd = await client.get(CustomResourceDefinition, { name: 'talosconfigs.bootstrap.cluster.x-k8s.io' });
    expect(crd.spec.conversion.webhook.clientConfig.service.namespace).toBe(own.namespace);
    expect(crd.metadata.labels).toMatchObject({ [LABEL]: 'bootstrap-talos', 'auth.cattle.io/cluster-indexed': 'true' });

    await sources[source](own, to, releases[to]);
    await own.change('talos', { version: to });
    await own.condition('talos', 'ProviderUpgraded', { status: 'True' });
    expect((await own.deployment(MANAGER)).metadata).toMatchObject({ uid: before.metadata.uid, generation: 2 });
    expect((await own.container(MANAGER)).image).toBe(`localhost/mirror/bootstrap-talos:${to}`);
    expect(await client.find(ClusterRole, { name: 'cabpt-retired' })).toBeUndefined();

    for (const url of web.routes.keys()) if (url.includes('/talos/')) web.routes.delete(url);
    await own.remove('talos');
    expect(await world.labelled('bootstrap-talos')).toEqual([]);
    expect((await client.get(CustomResourceDefinition, crd.metadata)).metadata.deletionTimestamp).toBeUndefined();
    // Made while no webhook is registered, for the next install, upgrade and removal to leave alone.
    const usersOwn = { metadata: { ...world.ref('users-own'), labels: crd.metadata.labels }, spec: { template: {} } };
    if (source === 'a ConfigMap') await sandbox.eventually(() => client.create(TalosConfigTemplate, usersOwn));
    expect(await client.find(TalosConfigTemplate, usersOwn.metadata)).toBeDefined();
  });
}
