import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { servingCertificate } from '@pentad/sandbox/testing';
import { systemClock } from '../src/base/clock.ts';
import { HttpClient } from '../src/http/http-client.ts';
import { serveWebhooks } from '../src/webhook/server.ts';
import { Gadget, provider } from './gadgets/src/provider.ts';
import { eventually, metric, sandbox, scene } from './harness.ts';

const MUTATE = '/mutate-runtime-test-example-v2-gadget';
const VALIDATE = '/validate-runtime-test-example-v2-gadget';
const gadget = (spec, metadata = {}) => ({
  apiVersion: Gadget.apiVersion,
  kind: 'Gadget',
  metadata: { name: 'a', ...metadata },
  spec,
});

/** The server, with its key pair behind a symlink as the kubelet mounts it. */
async function serve() {
  const s = await scene();
  const directory = sandbox.directory();
  let mounts = 0;
  const mount = ({ cert, key }) => {
    const folder = path.join(directory, String(++mounts));
    mkdirSync(folder);
    writeFileSync(path.join(folder, 'tls.crt'), cert);
    writeFileSync(path.join(folder, 'tls.key'), key);
    symlinkSync(folder, path.join(directory, 'next'));
    renameSync(path.join(directory, 'next'), path.join(directory, 'data'));
  };
  mount(sandbox.access.tls);
  const [certFile, keyFile] = ['tls.crt', 'tls.key'].map((name) => path.join(directory, 'data', name));
  const address = { host: '127.0.0.1', port: 0 };
  const listener = await serveWebhooks({
    ...s,
    address,
    certFile,
    keyFile,
    admission: provider.webhooks,
    resources: [Gadget],
  });
  sandbox.defer(() => listener[Symbol.asyncDispose]());
  async function post(route, body, tls = { ca: sandbox.access.tls.ca }) {
    const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test', tls });
    const url = `https://127.0.0.1:${listener.port}${route}?timeout=10s`;
    return http.send({ url, subject: 'a review', method: 'POST', body }).finally(() => http.close());
  }
  async function review(route, request) {
    const { status, body } = await post(route, JSON.stringify({ request: { uid: 'u-1', ...request } }));
    const { response } = JSON.parse(body.toString());
    expect([status, response.uid]).toEqual([200, 'u-1']);
    return { ...response, patch: response.patch && JSON.parse(Buffer.from(response.patch, 'base64').toString()) };
  }
  return { ...s, mount, post, review };
}

describe('admission', () => {
  test('a defaulter answers with an escaped JSON Patch of its changes alone, and with none the second time', async () => {
    const { review } = await serve();
    const object = gadget({ unknown: [1] }, { annotations: {} });
    expect(await review(MUTATE, { operation: 'CREATE', object })).toMatchObject({
      allowed: true,
      patchType: 'JSONPatch',
      patch: [
        { op: 'add', path: '/metadata/annotations/test.example~1seen', value: 'yes' },
        { op: 'add', path: '/spec/region', value: 'north' },
      ],
    });
    const defaulted = gadget({ region: 'north' }, { annotations: { 'test.example/seen': 'yes' } });
    expect(await review(MUTATE, { operation: 'CREATE', object: defaulted })).toEqual({ uid: 'u-1', allowed: true });
  });

  test('a default that the stored object lacks is no change to an immutable field', async () => {
    const { review } = await serve();
    const update = (region) =>
      review(VALIDATE, { operation: 'UPDATE', oldObject: gadget({}), object: gadget({ size: 2, region }) });
    expect(await update('north')).toMatchObject({ allowed: true });
    expect(await update('south')).toMatchObject({ allowed: false, status: { code: 422 } });
  });

  test('an object that breaks the rules can still gain and lose a finalizer', async () => {
    const { review } = await serve();
    const [bare, held] = [{}, { finalizers: ['test.example/hold'] }].map((metadata) => gadget({ size: -1 }, metadata));
    for (const [oldObject, object] of [
      [bare, held],
      [held, bare],
    ]) {
      const { patch } = await review(MUTATE, { operation: 'UPDATE', oldObject, object });
      expect(patch.map((operation) => operation.path)).toEqual(['/metadata/annotations']);
      expect(await review(VALIDATE, { operation: 'UPDATE', oldObject, object })).toMatchObject({ allowed: true });
    }
  });

  test('bad input is refused and counted, and the server goes on', async () => {
    const { post, review, metrics } = await serve();
    for (const body of ['', '{', 'null', '{"request":{"uid":"u","operation":"CREATE"}}']) {
      expect((await post(VALIDATE, body)).status).toBe(400);
    }
    expect((await post(VALIDATE, ' '.repeat(7 * 2 ** 20 + 1))).status).toBe(413);
    expect((await post('/elsewhere', '{}')).status).toBe(404);
    const large = gadget({ mood: 'x'.repeat(6 * 2 ** 20) });
    expect(await review(VALIDATE, { operation: 'CREATE', object: large })).toMatchObject({ allowed: true });
    const labels = `webhook="${VALIDATE}"`;
    expect(await metric(metrics, 'controller_runtime_webhook_requests_total', labels, 'code="400"')).toBe(4);
    expect(await metric(metrics, 'controller_runtime_webhook_latency_seconds_count', labels)).toBe(6);
    expect(await metric(metrics, 'controller_runtime_webhook_requests_in_flight', labels)).toBe(0);
  });
});

test('conversion keeps the order, calls no API, and answers Failure for a version that it lacks', async () => {
  const { review, proxy } = await serve();
  const objects = [gadget({ size: 1 }, { name: 'b' }), gadget({ size: 2 })];
  const apiVersion = 'runtime.test.example/v1';
  expect(await review('/convert', { desiredAPIVersion: apiVersion, objects })).toMatchObject({
    result: { status: 'Success' },
    convertedObjects: [
      { apiVersion, metadata: { name: 'b' }, spec: { length: 1 } },
      { apiVersion, metadata: { name: 'a' }, spec: { length: 2 } },
    ],
  });
  const { result } = await review('/convert', { desiredAPIVersion: 'runtime.test.example/v9', objects });
  expect(result).toEqual({ status: 'Failure', message: 'Gadget has no version runtime.test.example/v9' });
  expect(proxy.requests()).toEqual([]);
});

test.each([
  ['bytes', ' '.repeat(24 * 2 ** 20 + 1)],
  ['values', `{"request":{"objects":[${'{},'.repeat(4_000_000)}{}]}}`],
])('a conversion review with too many %s is refused', async (_, body) => {
  const { post } = await serve();
  expect((await post('/convert', body)).status).toBe(413);
});

test('a renewed certificate is served within 10 s, and a mismatched pair never is', async () => {
  const { mount, post, clock, metrics } = await serve();
  const renewed = await servingCertificate();
  const poll = async () => (await clock.advance(10_000), eventually(() => clock.pendingMs.length === 1));
  mount({ cert: renewed.cert, key: sandbox.access.tls.key });
  await poll();
  expect((await post('/', '')).status).toBe(404);
  mount(renewed);
  await poll();
  expect((await post('/', '', { ca: renewed.ca })).status).toBe(404);
  await expect(post('/', '')).rejects.toThrow('cannot reach');
  expect(await metric(metrics, 'certwatcher_read_certificate_total')).toBe(3);
  expect(await metric(metrics, 'certwatcher_read_certificate_errors_total')).toBe(1);
});
