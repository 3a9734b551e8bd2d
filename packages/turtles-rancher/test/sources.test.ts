import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { startRegistry, useSandbox } from '@pentad/sandbox/testing';
import { ConfigMap, encodeSecretData, Secret } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { deploymentOf, filesOf, metadataFile, ProviderWorld } from './provider-world.ts';
import { needing, startWebServer } from './web-server.ts';

const sandbox = await useSandbox({ providers: ['turtles-rancher'] });
const { client } = sandbox;
const [web, registry, world] = await Promise.all([
  startWebServer(sandbox),
  startRegistry(sandbox),
  ProviderWorld.create(sandbox),
]);
await sandbox.launch('turtles-rancher', {
  namespace: world.namespace,
  args: ['--sync-period=0'],
  env: { ...web.env, GOPROXY: `${web.url}/modules,direct` },
});
// There can be one core in a cluster, so no other file makes one in the shared sandbox.
await world.core();

const API = 'https://api.github.com/repos';
const fromUrl = (name, url, spec) => world.provider(name, { fetchConfig: { url }, ...spec });
const secret = (name, values) => client.apply(Secret, { metadata: world.ref(name), data: encodeSecretData(values) });
const unfetchable = (name, text) => world.refused(name, 'ProviderInstalled', 'ComponentsFetchError', text);

test('downloads that never end are held up to a limit together, and hold up no small one', async () => {
  const held = [];
  const unfinished = (response) => held.push(response) && response.write(Buffer.alloc(30 * 1024 * 1024));
  const names = ['stuck-a', 'stuck-b', 'stuck-c'];
  for (const name of names) {
    web.serve(`${web.url}/${name}/v1.0.0`, { 'metadata.yaml': metadataFile(), 'components.yaml': unfinished });
    await fromUrl(name, `${web.url}/${name}/v1.0.0/components.yaml`);
  }
  await sandbox.eventually(async () => {
    const all = await Promise.all(names.map((name) => client.get(CAPIProvider, world.ref(name))));
    expect(JSON.stringify(all)).toContain('limit of 72 MiB at once');
  });
  web.serve(`${web.url}/beside/v1.0.0`, filesOf('beside', 'v1.0.0'));
  await fromUrl('beside', `${web.url}/beside/v1.0.0/components.yaml`);
  await world.installed('beside');
  for (const name of names) web.routes.delete(`${web.url}/${name}/v1.0.0/components.yaml`);
  for (const response of held) response.destroy();
});

test('a large bundle that waits for its turn can be edited or deleted, and the next one follows', async () => {
  const [own, proxy, gate] = [await ProviderWorld.create(sandbox), await sandbox.proxy(), Promise.withResolvers()];
  const isHeld = ({ verb, resource, name }) => verb === 'patch' && resource === 'deployments' && name === 'busy';
  proxy.inject(isHeld, () => gate.promise);
  await sandbox.launch('turtles-rancher', { namespace: own.namespace, proxy, args: ['--sync-period=0'] });
  const readsOf = (name) => proxy.requests({ verb: 'get', resource: 'configmaps', name: `${name}-v1.0.0` });
  for (const name of ['busy', 'withdrawn', 'shrunk', 'queued']) {
    await own.release(name, 'v1.0.0', { components: `#${'-'.repeat(2 ** 19)}\n${filesOf(name)['components.yaml']}` });
    await own.provider(name);
    await sandbox.eventually(() => (name === 'busy' ? proxy.requests(isHeld) : readsOf(name)).length > 0);
  }
  await own.remove('withdrawn');
  await own.release('shrunk', 'v1.1.0');
  await own.change('shrunk', { version: 'v1.1.0' });
  await own.installed('shrunk', 'v1.1.0');
  expect(await own.deployment('queued')).toBeUndefined();

  gate.resolve();
  await own.installed('queued');
  expect(await own.deployment('withdrawn')).toBeUndefined();
});

describe('a web server', () => {
  test.concurrent(
    'an internal server is a source: the version in its URL is the default, and is swapped for another',
    async () => {
      for (const version of ['v1.0.0', 'v1.1.0']) web.serve(`${web.url}/plain/${version}`, filesOf('plain', version));
      await fromUrl('plain', `${web.url}/plain/v1.0.0/components.yaml`);
      expect((await world.installed('plain')).spec.version).toBe('v1.0.0');
      expect((await client.get(ConfigMap, world.ref('addon-plain-v1.0.0'))).metadata.labels).toEqual({
        'provider.cluster.x-k8s.io/name': 'plain',
        'provider.cluster.x-k8s.io/type': 'addon',
        'provider.cluster.x-k8s.io/version': 'v1.0.0',
        'managed-by.operator.cluster.x-k8s.io': 'true',
      });
      await world.change('plain', { version: 'v1.1.0' });
      await world.runs('plain', { image: 'localhost/original/plain:v1.1.0' });
      await world.change('plain', { deployment: { replicas: 2 } });
      await world.installed('plain', 'v1.1.0');
      expect(web.requestsFor('/plain/')).toHaveLength(4);

      web.serve(`${web.url}/moved/v1.1.0`, filesOf('plain', 'patched'));
      await world.change('plain', { fetchConfig: { url: `${web.url}/moved/v1.0.0/components.yaml` } });
      await world.runs('plain', { image: 'localhost/original/plain:patched' });
    },
  );

  test.concurrent(
    'a URL with no version is fetched as written, needs spec.version, and keeps its secrets out of the status',
    async () => {
      web.serve(`${web.url}/bare`, { 'metadata.yaml': needing(`Basic ${btoa('me:hunter22')}`, metadataFile()) });
      await fromUrl('bare', 'example.com/bare/components.yaml');
      await unfetchable('bare', 'spec.fetchConfig.url must be a URL that starts with https://');
      const url = `${web.url.replace('//', '//me:hunter22@')}/bare/components.yaml?signature=hunter22`;
      await world.change('bare', { fetchConfig: { url } });
      await unfetchable('bare', 'set spec.version');
      await world.change('bare', { version: 'v1.0.0' });
      const { status } = await unfetchable('bare', '/bare/components.yaml answered 404');
      expect(JSON.stringify(status)).not.toContain('hunter22');
      expect(status.phase).toBe('Provisioning');
    },
  );

  test.concurrent('a stalled download delays no other provider, and a large bundle is kept compressed', async () => {
    web.routes.set(`${web.url}/slow/v1.0.0/metadata.yaml`, (response) => response.write('#'));
    await fromUrl('slow', `${web.url}/slow/v1.0.0/components.yaml`);
    await sandbox.eventually(() => web.requestsFor('/slow/').length > 0);
    const files = filesOf('large');
    web.serve(`${web.url}/large/v1.0.0`, {
      ...files,
      'components.yaml': `#${'-'.repeat(2 ** 20)}\n${files['components.yaml']}`,
    });
    await fromUrl('large', `${web.url}/large/v1.0.0/components.yaml`);
    await world.installed('large');
    const { metadata, binaryData } = await client.get(ConfigMap, world.ref('addon-large-v1.0.0'));
    expect([metadata.annotations['provider.cluster.x-k8s.io/compressed'], Object.keys(binaryData)]).toEqual([
      'true',
      ['components'],
    ]);
    expect((await world.refused('slow', 'Ready', 'Installing')).status.phase).toBe('Provisioning');
  });

  test.concurrent('a download past the limit is refused by name, and a login page is not kept', async () => {
    web.serve(`${web.url}/huge/v1.0.0`, {
      'metadata.yaml': metadataFile(),
      'components.yaml': Buffer.alloc(33 * 2 ** 20),
    });
    await fromUrl('huge', `${web.url}/huge/v1.0.0/components.yaml`);
    await unfetchable('huge', '/huge/v1.0.0/components.yaml is larger than the limit of 32 MiB');
    web.serve(`${web.url}/huge/v1.0.0`, { 'components.yaml': '<html>' });
    await unfetchable('huge', 'components hold no Kubernetes object');
    web.serve(`${web.url}/huge/v1.0.0`, { 'metadata.yaml': '<html>' });
    await client.patch(CAPIProvider, world.ref('huge'), { metadata: { annotations: { retry: 'now' } } });
    await unfetchable('huge', 'metadata.yaml is not valid');
    expect(await client.find(ConfigMap, world.ref('addon-huge-v1.0.0'))).toBeUndefined();
  });
});

// One at a time, since a rate limit holds for all of them.
describe('GitHub', () => {
  const publish = (name, version, files = filesOf(name, version)) =>
    web.serve(`https://github.com/o/${name}/releases/download/${version}`, files);

  test('a known version costs no API call, and a known provider needs no fetchConfig', async () => {
    const base = 'https://github.com/kubernetes-sigs/cluster-api-addon-provider-helm/releases/download/v0.3.0';
    web.serve(`${web.url}/cdn`, filesOf('helm'));
    web.serve(base, {
      'metadata.yaml': metadataFile(),
      'addon-components.yaml': (response) => response.writeHead(302, { location: `${base}/moved` }).end(),
      moved: filesOf('helm')['components.yaml'],
    });
    await world.provider('helm', { fetchConfig: undefined, version: 'v0.3.0' });
    await world.installed('helm', 'v0.3.0');
    expect(web.requestsFor(`${API}/kubernetes-sigs`)).toEqual([]);
  });

  test('a Go module proxy lists the versions without the API', async () => {
    web.serve(`${web.url}/modules/github.com/o/!proxied`, { '@v/list': 'v1.0.0\n', 'v2/@v/list': 'v2.1.0\nv2.0.0\n' });
    publish('Proxied', 'v2.1.0', filesOf('proxied'));
    await fromUrl('proxied', 'https://github.com/o/Proxied/releases/latest/components.yaml');
    await world.installed('proxied', 'v2.1.0');
    expect(web.requestsFor(`${API}/o/Proxied`)).toEqual([]);
  });

  test('a private release comes through the API, once the token is one that GitHub accepts', async () => {
    const files = Object.entries(filesOf('private'));
    const assets = files.map(([name], id) => ({ id, name }));
    web.routes.set(`${API}/o/private/releases/tags/v1.0.0`, needing('Bearer right', JSON.stringify({ assets })));
    for (const [id, [, body]] of files.entries())
      web.routes.set(`${API}/o/private/releases/assets/${id}`, needing('Bearer right', body));
    await secret('private', { 'github-token': 'wrong' });
    await fromUrl('private', 'https://github.com/o/private/releases/download/v1.0.0/components.yaml');
    expect((await world.refused('private', 'PreflightCheckPassed', 'InvalidGithubTokenError')).status.phase).toBe(
      'Failed',
    );
    await secret('private', { 'github-token': 'right' });
    await world.installed('private');
  });

  test('a rate limit is waited out, and blocks no install of a known version', async () => {
    const limit = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.round(Date.now() / 1000) + 1800) };
    web.routes.set(`${API}/o/limited/releases`, (response) => response.writeHead(403, limit).end());
    await fromUrl('limited', 'https://github.com/o/limited/releases/latest/components.yaml');
    await unfetchable('limited', "GitHub's rate limit holds until");
    await world.change('limited', { variables: { AGAIN: 'yes' } });
    await world.until('limited', { status: { variables: { AGAIN: 'yes' } } });
    publish('limited', 'v1.0.0');
    await world.change('limited', { version: 'v1.0.0' });
    await world.installed('limited');
    expect(web.requestsFor(`${API}/o/limited`)).toHaveLength(1);
  });
});

test.concurrent("a registry gets the login from the config Secret, and gives the provider's own file", async () => {
  const files = {
    ...filesOf('titled'),
    'controlplane-titled-v1.0.0-components.yaml': filesOf('titled', 'specific')['components.yaml'],
  };
  await web.serveArtifact(registry, 'titled', files, {
    challenge: 'Basic',
    authorization: `Basic ${btoa('me:secret')}`,
  });
  await world.provider('titled', {
    type: 'controlPlane',
    version: 'v1.0.0',
    fetchConfig: { oci: `${web.url}/titled` },
  });
  await unfetchable('titled', 'answered 401');
  await secret('titled', { OCI_USERNAME: 'me', OCI_PASSWORD: 'secret' });
  await world.runs('titled', { image: 'localhost/original/titled:specific' });
});

describe('ConfigMaps', () => {
  test.concurrent('the highest version is the default, and an edit of its ConfigMap is applied', async () => {
    for (const version of ['v1.9.0', 'v1.10.0']) await world.release('edited', version);
    await world.provider('edited');
    await world.installed('edited', 'v1.10.0');
    await world.release('edited', 'v1.10.0', { objects: [deploymentOf('edited', { args: ['--new'] })] });
    await world.runs('edited', { args: ['--new'] });
  });

  test.concurrent('additional manifests are installed with their variables, and followed', async () => {
    const extra = (value) => {
      const manifests = formatYamlDocuments([
        { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'extra' }, data: { value } },
      ]);
      return client.apply(ConfigMap, { metadata: world.ref('more'), data: { manifests } });
    };
    const shows = (value) =>
      sandbox.eventually(async () => expect((await client.get(ConfigMap, world.ref('extra'))).data).toEqual({ value }));
    await world.release('extended', 'v1.0.0');
    await world.provider('extended', { additionalManifests: { name: 'more' }, variables: { WHO: 'me' } });
    await unfetchable('extended', 'correct spec.additionalManifests');
    await extra('for ${WHO}');
    await shows('for me');
    await extra('edited');
    await shows('edited');
  });

  test.concurrent(
    'a missing version, two ConfigMaps for one, an unknown contract and a compression bomb are each named',
    async () => {
      await world.provider('odd', { version: 'v1.0.0' });
      await unfetchable('odd', 'matches "release=odd" has the version v1.0.0: create one');
      const { metadata, data } = await world.release('odd', 'v1.0.0');
      await client.patch(ConfigMap, metadata, { data: { components: null, 'components.yaml': data.components } });
      await unfetchable('odd', 'needs the key components, and has components.yaml, metadata');
      await world.release('odd', 'v1.0.0', { metadata: metadataFile(() => 'v1alpha4') });
      await world.refused('odd', 'ProviderInstalled', 'CAPIVersionIncompatibility', 'v1alpha4');
      await client.create(ConfigMap, {
        metadata: {
          ...world.ref('v1.0.0'),
          labels: { release: 'odd' },
          annotations: { 'provider.cluster.x-k8s.io/compressed': 'true' },
        },
        data: { metadata: metadataFile() },
        binaryData: { components: gzipSync(Buffer.alloc(33 * 2 ** 20)).toString('base64') },
      });
      await unfetchable('odd', 'odd-v1.0.0, v1.0.0 all hold');
      await client.delete(ConfigMap, world.ref('odd-v1.0.0'));
      await unfetchable('odd', `${world.namespace}/v1.0.0 unpack to more than the limit of 32 MiB`);
    },
  );
});
