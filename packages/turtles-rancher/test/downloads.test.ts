// How each kind of remote source finds and reads a release. What needs a cluster is in sources.test.ts.
import { hash } from 'node:crypto';
import { afterAll, describe, expect, test } from '@jest/globals';
import { scratchDirectory, startRegistry } from '@pentad/sandbox';
import { Waiting } from '@pentad/shared-runtime';
import { HttpClient } from '@pentad/shared-runtime/http';
import { systemClock as clock } from '@pentad/shared-runtime/time';
import { Budget } from '../src/budget.ts';
import { GitHubApi } from '../src/source/github-api.ts';
import { gitHubSource } from '../src/source/github.ts';
import { ociSource } from '../src/source/oci.ts';
import { webSource } from '../src/source/web.ts';
import { filesOf, metadataFile } from './provider-world.ts';
import { needing, startWebServer } from './web-server.ts';

const stops = new AsyncDisposableStack();
afterAll(() => stops.disposeAsync());
const scratch = stops.use(scratchDirectory());
const owner = { defer: (stop) => stops.defer(stop), directory: () => scratch.path };
const [web, registry] = await Promise.all([startWebServer(owner), startRegistry(owner)]);
const http = new HttpClient({ clock, env: web.env, userAgent: 'test' });
stops.defer(() => http.close());

const FILES = filesOf('a');
const RELEASE = { metadata: FILES['metadata.yaml'], components: FILES['components.yaml'] };

/** `secret` is the config Secret. */
const contextWith = (secret = {}) => ({
  http,
  signal: new AbortController().signal,
  share: new Budget({ subject: 'downloads', maxBytes: Infinity, freeBytes: 0 }).share(),
  variables: new Map(Object.entries(secret)),
  api: new GitHubApi(clock),
  provider: { type: 'addon', name: 'a' },
});

test('a GitLab package is fetched with its token', async () => {
  const base = 'https://gitlab.example.com/api/v4/projects/group%2Fproject/packages/generic/lab';
  for (const [file, body] of Object.entries(FILES))
    web.routes.set(`${base}/v1.2.0/${file}`, needing('Bearer glpat', body));
  const source = webSource(new URL(`${base}/v1.0.0/components.yaml`), contextWith({ 'gitlab-access-token': 'glpat' }));
  expect(await source.download('v1.2.0')).toEqual(RELEASE);
});

describe('GitHub', () => {
  const latestOf = (name) =>
    gitHubSource(
      new URL(`https://github.com/o/${name}/releases/latest/components.yaml`),
      contextWith(),
    ).defaultVersion();
  const list = (name, route) => web.routes.set(`https://api.github.com/repos/o/${name}/releases`, route);

  test('latest is the newest stable release that has files and meets the current contract', async () => {
    const tags = ['v2.0.0-rc.1', 'v1.5.0', 'v1.4.1', 'nightly', 'v1.3.9', 'v1.3.10', 'v1.2.0'];
    list('newest', JSON.stringify(tags.map((tag) => ({ tag_name: tag }))));
    web.serve('https://github.com/o/newest/releases/download/v1.4.1', {
      'metadata.yaml': metadataFile(({ minor }) => (minor > 3 ? 'v1' : 'v1beta2')),
    });
    expect(await latestOf('newest')).toBe('v1.3.10');
  });

  test('a secondary rate limit, which only its text shows, is waited out too', async () => {
    list('secondary', (response) => {
      response
        .writeHead(403, { 'x-ratelimit-remaining': '4000' })
        .end('{"message":"You have exceeded a secondary rate limit"}');
    });
    const wait = await latestOf('secondary').catch((error) => error);
    expect(wait).toBeInstanceOf(Waiting);
    expect([wait.message, Math.round(wait.retryAfterMs / 60_000)]).toEqual([
      expect.stringContaining("GitHub's rate limit holds until"),
      1,
    ]);
  });
});

describe('a registry', () => {
  const download = (name, secret) => ociSource(`${web.url}/${name}:v1.0.0`, contextWith(secret)).download('v1.0.0');
  const BEARER = `Bearer realm="${web.url}/token",service="registry"`;
  web.routes.set(`${web.url}/token`, (response, { headers, body }) => {
    const isKnown = headers.authorization === `Basic ${btoa('me:secret')}` || body.includes('refresh_token=long-lived');
    response.writeHead(isKnown ? 200 : 401).end('{"token":"granted"}');
  });

  test.each([
    ['basic', 'Basic realm="registry"', `Basic ${btoa('me:secret')}`, { OCI_USERNAME: 'me', OCI_PASSWORD: 'secret' }],
    ['password', BEARER, 'Bearer granted', { OCI_USERNAME: 'me', OCI_PASSWORD: 'secret' }],
    ['refresh', BEARER, 'Bearer granted', { OCI_REFRESH_TOKEN: 'long-lived' }],
    ['access', BEARER, 'Bearer ready-made', { OCI_ACCESS_TOKEN: 'ready-made' }],
  ])('a login is answered from the config Secret: %s', async (name, challenge, authorization, secret) => {
    await web.serveArtifact(registry, name, FILES, { challenge, authorization });
    await expect(download(name)).rejects.toThrow('answered 401');
    expect(await download(name, secret)).toEqual(RELEASE);
  });

  test("a challenge's own scope is asked for, and an index is followed", async () => {
    const challenge = `Bearer realm="${web.url}/scoped-token",scope="repository:mirror/indexed:pull"`;
    web.routes.set(`${web.url}/scoped-token`, (response, { url }) => {
      const isAsked = new URL(url).searchParams.getAll('scope').includes('repository:mirror/indexed:pull');
      response.end(JSON.stringify({ token: isAsked ? 'scoped' : 'useless' }));
    });
    await web.serveArtifact(registry, 'indexed', FILES, { challenge, authorization: 'Bearer scoped' });
    const accept = 'application/vnd.oci.image.manifest.v1+json';
    const manifest = await (
      await fetch(`http://${registry}/v2/indexed/manifests/v1.0.0`, { headers: { accept } })
    ).text();
    const digest = `sha256:${hash('sha256', manifest)}`;
    web.routes.set(`${web.url}/v2/indexed/manifests/${digest}`, manifest);
    web.routes.set(`${web.url}/v2/indexed/manifests/v1.0.0`, (response, { headers }) => {
      response
        .writeHead(headers.accept.includes('image.index') ? 200 : 404)
        .end(JSON.stringify({ manifests: [{ digest }] }));
    });
    expect(await download('indexed')).toEqual(RELEASE);
  });

  test('an index of too many manifests is refused', async () => {
    const manifests = Array(16).fill({ digest: `sha256:${hash('sha256', '')}` });
    web.routes.set(`${web.url}/v2/crowded/manifests/v1.0.0`, JSON.stringify({ manifests }));
    await expect(download('crowded')).rejects.toThrow('limit of 16 manifests');
  });

  test('a layer that fails its digest is refused', async () => {
    await web.serveArtifact(registry, 'tampered', FILES);
    web.routes.set(`${web.url}/v2/tampered/blobs/sha256:${hash('sha256', RELEASE.metadata)}`, 'something else');
    await expect(download('tampered')).rejects.toThrow('other content than sha256:');
  });

  test('one that speaks plain HTTP is named', async () => {
    await expect(ociSource(`${registry}/a:v1.0.0`, contextWith()).download('v1.0.0')).rejects.toThrow('add http://');
  });
});
