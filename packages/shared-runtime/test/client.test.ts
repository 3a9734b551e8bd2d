import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { listen, servingCertificate } from '@pentad/sandbox/testing';
import { Secret } from '../src/api/builtin.ts';
import { defineKind } from '../src/api/kind.ts';
import { describeError } from '../src/base/errors.ts';
import { parseYamlDocuments } from '../src/base/yaml.ts';
import { Client } from '../src/client/client.ts';
import { loadKubeconfig } from '../src/client/kubeconfig.ts';
import { eventually, sandbox, scene, Widget } from './harness.ts';

const GET = { verb: 'get' };
const CREATE = { verb: 'create' };

/** A client from a kubeconfig file that the test can rewrite, on the scene's manual clock. */
async function fromFile(s, cluster = {}, user = { tokenFile: 'token' }) {
  const directory = sandbox.directory();
  const write = (name, text) => writeFileSync(path.join(directory, name), text);
  const [config] = parseYamlDocuments(sandbox.kubeconfigText(), 'the kubeconfig');
  config.clusters[0].cluster = { server: s.proxy.url, 'certificate-authority': 'ca.crt', ...cluster };
  config.users[0].user = user;
  write('config', JSON.stringify(config));
  write('ca.crt', sandbox.access.tls.ca);
  write('token', `${sandbox.access.token}\n`);
  const options = { clock: s.clock, log: s.log, userAgent: 'test/1', fieldManager: 'test' };
  const client = Client.connect(await loadKubeconfig([path.join(directory, 'config')]), options);
  sandbox.defer(() => client.close());
  return { write, read: () => client.find(Secret, s.ref()) };
}

test('a call with its own parser gets the text of the reply', async () => {
  const s = await scene();
  await s.create('a');
  const parse = (text) => ({ ...JSON.parse(text), text });
  expect((await s.client.with({ parse }).get(Widget, s.ref('a'))).text).toContain('"name":"a"');
});

describe('connections', () => {
  test('many requests and reconnecting watches share one', async () => {
    const s = await scene();
    for (let round = 0; round < 20; round++) {
      const { resourceVersion } = (await s.client.create(Secret, { metadata: s.ref(`s${round}`) })).metadata;
      const stop = new AbortController();
      const watch = s.client.watch(Widget, { ...s.ref(), resourceVersion, timeoutSeconds: 60, signal: stop.signal });
      const ended = watch.next().catch(() => undefined);
      await eventually(() => s.proxy.requests({ verb: 'watch' }).length > round);
      stop.abort();
      await ended;
    }
    expect(s.proxy.connections.opened).toBeLessThanOrEqual(2);
  });

  test('large writes at once fail no other request', async () => {
    const s = await scene();
    const write = async (_, at) => {
      const ref = s.ref(`s${at}`);
      await s.client.create(Secret, { metadata: ref });
      await s.client.patch(Secret, ref, { stringData: { a: 'x'.repeat(700_000) } });
      await s.client.create(Secret, { metadata: s.ref(`then${at}`) });
    };
    const outcomes = await Promise.allSettled(Array.from({ length: 40 }, write));
    expect(outcomes.flatMap(({ reason }) => (reason ? [describeError(reason)] : []))).toEqual([]);
  });

  test('a hundred and twenty open watches leave room for an ordinary call', async () => {
    const s = await scene();
    const { resourceVersion } = (await s.create()).metadata;
    const stop = new AbortController();
    sandbox.defer(() => stop.abort());
    const options = { ...s.ref(), resourceVersion, timeoutSeconds: 290, signal: stop.signal };
    await s.client.get(Widget, s.ref());
    for (let count = 0; count < 120; count++) Array.fromAsync(s.client.watch(Widget, options)).catch(() => undefined);
    await eventually(() => s.proxy.watches().length === 120);
    expect((await s.client.get(Widget, s.ref())).metadata.name).toBe('a');
  });

  test('a path prefix, tls-server-name and proxy-url are honoured', async () => {
    const s = await scene();
    const prefixed = await sandbox.proxy({ prefix: '/k8s/clusters/c-1' });
    const { port, pathname } = new URL(prefixed.url);
    const tunnels = [];
    const forwarder = createServer().on('connect', (request, socket) => {
      tunnels.push(request.url);
      const target = connect(Number(port), '127.0.0.1');
      for (const end of [socket, target])
        end.on('error', () => undefined).on('close', () => (socket.destroy(), target.destroy()));
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(target).pipe(socket);
    });
    sandbox.defer(() => once(forwarder.close(), 'close'));
    const cluster = {
      server: `https://api.invalid:1${pathname}/`,
      'proxy-url': `http://127.0.0.1:${await listen(forwarder)}`,
    };
    expect(await (await fromFile(s, { ...cluster, 'tls-server-name': 'localhost' })).read()).toBeUndefined();
    expect([tunnels, prefixed.requests()[0].path]).toEqual([
      ['api.invalid:1'],
      `${pathname}/api/v1/namespaces/${s.namespace}/secrets/a`,
    ]);
    expect(await (await fromFile(s, cluster)).read().catch(describeError)).toContain("is not in the cert's altnames");
  });
});

describe('credentials', () => {
  test('a 401 just after the token rotates is answered by reading it again, once', async () => {
    const s = await scene();
    const { write, read } = await fromFile(s);
    write('token', 'expired');
    await expect(read()).rejects.toMatchObject({ code: 401 });
    write('token', sandbox.access.token);
    await read();
    expect(s.proxy.requests().map(({ status }) => status)).toEqual([401, 401, 401, 404]);
  });

  test('files are read again each minute, and a new authority brings new connections', async () => {
    const s = await scene();
    const { write, read } = await fromFile(s);
    await read();
    await sandbox.apply([{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: s.ref() }]);
    write('token', await sandbox.serviceAccountToken(s.ref()));
    s.clock.jump(60_000);
    await expect(read()).rejects.toMatchObject({
      code: 403,
      message: expect.stringMatching(/cannot get .*; grant that right/),
    });
    expect([s.proxy.requests().length, s.proxy.connections.opened]).toEqual([2, 1]);
    write('ca.crt', (await servingCertificate()).ca);
    s.clock.jump(60_000);
    await expect(read()).rejects.toThrow('cannot reach the API server');
  });

  test("an exec plugin's token is used", async () => {
    const s = await scene();
    const apiVersion = 'client.authentication.k8s.io/v1';
    const reply = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token: sandbox.access.token } });
    const { read } = await fromFile(
      s,
      {},
      { exec: { apiVersion, command: 'echo', args: [reply], interactiveMode: 'Never' } },
    );
    expect(await read()).toBeUndefined();
  });
});

describe('retries', () => {
  test.each([429, 503])('a %i with Retry-After is tried again after that wait, a write too', async (status) => {
    const s = await scene();
    s.proxy.inject(CREATE, { status, retryAfterSeconds: 3 });
    const creating = s.connect({ clock: s.clock }).create(Secret, { metadata: s.ref() });
    await eventually(() => expect(s.clock.pendingMs).toEqual([3000]));
    await s.clock.advance(3000);
    expect((await creating).metadata.name).toBe('a');
  });

  test("a write whose owner's kind the API server does not know yet is tried again", async () => {
    const s = await scene();
    const message = 'cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion a/v1';
    s.proxy.inject(CREATE, { status: 403, message });
    const creating = s.connect({ clock: s.clock }).create(Secret, { metadata: s.ref() });
    await eventually(() => expect(s.clock.pendingMs).toEqual([4000]));
    await s.clock.advance(4000);
    expect((await creating).metadata.name).toBe('a');
  });

  test('it is tried again ten times at most, and the wait can be aborted', async () => {
    const s = await scene();
    s.proxy.inject(GET, { status: 429, retryAfterSeconds: 0 }, 11);
    await expect(s.client.get(Secret, s.ref())).rejects.toMatchObject({ code: 429 });
    expect(s.proxy.requests()).toHaveLength(11);
    s.proxy.inject(GET, { status: 429, retryAfterSeconds: 60 });
    const stop = new AbortController();
    const reading = s.connect({ clock: s.clock }).with({ signal: stop.signal }).get(Secret, s.ref());
    await eventually(() => expect(s.clock.pendingMs).toEqual([60_000]));
    stop.abort(new Error('enough'));
    await expect(reading).rejects.toThrow('enough');
  });

  test.each(['reset', { status: 502 }, { status: 503 }, { status: 504 }])(
    'after %j a read is repeated, and a write is not',
    async (fault) => {
      const s = await scene();
      s.proxy.inject(GET, fault);
      expect(await s.client.find(Secret, s.ref())).toBeUndefined();
      s.proxy.inject(CREATE, fault);
      await expect(s.client.create(Secret, { metadata: s.ref() })).rejects.toThrow(/cannot reach|answered 50/);
      expect(s.proxy.requests().map(({ verb }) => verb)).toEqual(['get', 'get', 'create']);
    },
  );

  test('a request has 30 s, and the next one avoids the connection that swallowed it', async () => {
    const s = await scene();
    const client = s.connect({ clock: s.clock });
    await client.find(Secret, s.ref());
    s.proxy.connections.blackHole();
    const reading = client.get(Secret, s.ref()).catch(describeError);
    await s.clock.advance(30_000);
    expect(await reading).toBe('the GET request for secrets did not finish within 30s');
    expect(await client.find(Secret, s.ref())).toBeUndefined();
  });

  test('requests are throttled only when a rate is set', async () => {
    const s = await scene();
    const reads = (client, count) => Promise.all(Array.from({ length: count }, () => client.find(Secret, s.ref())));
    await reads(s.connect({ clock: s.clock }), 10);
    const throttled = reads(s.connect({ clock: s.clock, rate: { perSecond: 2, burst: 2 } }), 4);
    await eventually(() => expect([s.clock.pendingMs, s.proxy.requests().length]).toEqual([[500, 1000], 12]));
    await s.clock.advance(1000);
    await throttled;
  });
});

describe('replies', () => {
  test('one error type tells the refusals apart', async () => {
    const s = await scene();
    const stale = await s.create();
    await s.patch('a', { spec: { size: 1 } });
    const Unknown = defineKind({ apiVersion: Widget.apiVersion, kind: 'Unknown', plural: 'unknowns' });
    await expect(s.create()).rejects.toMatchObject({ name: 'ApiError', code: 409, reason: 'AlreadyExists' });
    await expect(s.client.update(Widget, stale)).rejects.toMatchObject({ code: 409, reason: 'Conflict' });
    await expect(s.get('b')).rejects.toMatchObject({ code: 404, reason: 'NotFound' });
    await expect(s.client.find(Unknown, s.ref())).rejects.toMatchObject({ code: 404, reason: 'KindNotServed' });
    await expect(s.create('b', { size: 'x' })).rejects.toMatchObject({
      code: 422,
      details: { causes: [{ field: 'spec.size' }] },
    });
  });

  test('writes name their field manager, unknown fields survive, and each warning is logged once', async () => {
    const s = await scene();
    const extra = { default: 1, enum: [null], 'x-kubernetes-y': { from: '2030-01-01T00:00:00Z' } };
    const client = s.connect({ fieldManager: 'ours' });
    for (const name of ['a', 'b']) await client.create(Widget, { metadata: s.ref(name), spec: { extra, typo: 1 } });
    const updated = await client.update(Widget, await client.get(Widget, s.ref()));
    expect([updated.spec, updated.metadata.managedFields[0].manager]).toEqual([{ extra }, 'ours']);
    expect(s.records.map(({ warning }) => warning)).toEqual([expect.stringContaining('spec.typo')]);
  });

  test.each(['', '..', 'a/status', 'a%2Fb'])('the name %j is refused before any request', async (name) => {
    const s = await scene();
    await expect(s.client.get(Secret, s.ref(name))).rejects.toThrow('is not a valid Kubernetes name');
    expect(s.proxy.requests()).toEqual([]);
  });
});
