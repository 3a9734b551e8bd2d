import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { freePort } from '@pentad/sandbox/testing';
import { Event, Secret } from '../src/api/builtin.ts';
import { crdOf } from '../src/api/crd.ts';
import { defineResource } from '../src/api/resource.ts';
import { encodeSecretData } from '../src/api/secret-data.ts';
import { systemClock } from '../src/base/clock.ts';
import { whenAborted } from '../src/base/deadline.ts';
import { HttpClient } from '../src/http/http-client.ts';
import { EventRecorder } from '../src/events/recorder.ts';
import { Gadget } from './gadgets/src/provider.ts';
import { admin, eventually, gate, Global, manage, sandbox, scene, Widget } from './harness.ts';

const LIST = { verb: 'list', resource: 'widgets' };
const loopback = async () => ({ host: '127.0.0.1', port: await freePort() });

async function get(url, token?) {
  const http = new HttpClient({ clock: systemClock, env: {}, userAgent: 'test', tls: { rejectUnauthorized: false } });
  const headers = token && { authorization: `Bearer ${token}` };
  const { status, body } = await http.send({ url, subject: 'a probe', headers }).finally(() => http.close());
  return `${status} ${body.toString()}`;
}

describe('starting', () => {
  test('it is alive at once, but neither ready nor working until every cache is full', async () => {
    const s = await scene();
    await s.create();
    const health = await loopback();
    const [asked, release] = [gate(), gate()];
    s.proxy.inject({ resource: 'secrets' }, () => (asked.resolve(), release.promise));
    const { manager, start } = manage(s, { health });
    let runs = 0;
    manager.metadataInformer(Secret);
    manager.control({ for: manager.informer(Widget), reconcile: () => void runs++ });
    void start();
    await Promise.all([asked.promise, s.watch()]);
    const probe = (name) => get(`http://127.0.0.1:${health.port}/${name}`);
    expect([await probe('healthz'), await probe('readyz'), runs]).toEqual(['200 ok', '503 the caches are filling', 0]);
    release.resolve();
    await eventually(() => runs === 1);
    expect(await probe('readyz')).toBe('200 ok');
  });

  test('with a conversion webhook it is ready before its caches, which need that webhook', async () => {
    const s = await scene();
    const [health, address] = [await loopback(), await loopback()];
    const [certFile, keyFile] = ['tls.crt', 'tls.key'].map((name) => path.join(sandbox.access.directory, name));
    s.proxy.inject(LIST, 'hang');
    const { manager, start } = manage(s, {
      health,
      resources: [Gadget],
      webhooks: { address, certFile, keyFile, admission: [] },
    });
    manager.informer(Widget);
    void start();
    await eventually(() => s.proxy.requests(LIST).length === 1);
    expect(await get(`http://127.0.0.1:${health.port}/readyz`)).toBe('200 ok');
    expect(await get(`https://127.0.0.1:${address.port}/convert`)).toMatch(/^405 /);
  });

  test('a cache that cannot fill within two minutes ends it, naming the kind and the cause', async () => {
    const s = await scene();
    s.proxy.inject(LIST, { status: 403 }, Infinity);
    const { manager, start } = manage(s, { clock: s.clock });
    const informer = manager.informer(Widget);
    const ended = start();
    await eventually(() => informer.lastError !== undefined);
    expect(s.clock.pendingMs.at(-1)).toBe(120_000);
    s.clock.jump(120_000);
    await s.clock.advance(0);
    await expect(ended).rejects.toThrow(
      'could not list within 2m: widgets.runtime.test.example (the fault proxy answered 403)',
    );
  });

  test('it refuses to run on objects of an older version that no webhook converts', async () => {
    const s = await scene();
    const Unconverted = defineResource({ ...Gadget.definition, group: `${s.namespace}.example` });
    const crd = crdOf(Unconverted);
    for (const version of crd.spec.versions) version.storage = !version.storage;
    await sandbox.installCrds([crd]);
    await expect(manage(s, { resources: [Unconverted] }).start()).rejects.toThrow(
      'stored as v1 but no conversion webhook',
    );
  });

  test('a task that fails stops the others and the manager', async () => {
    const { manager, start } = manage(await scene());
    manager.addTask(whenAborted);
    manager.addTask(() => Promise.reject(new Error('no')));
    await expect(start()).rejects.toThrow('no');
  });
});

test('metrics are served over HTTPS to callers whom the API server knows and allows', async () => {
  const s = await scene();
  const address = await loopback();
  void manage(s, { diagnostics: { address, insecure: false } }).start();
  await sandbox.apply([{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: s.ref('nobody') }]);
  const scrape = (token?) => get(`https://127.0.0.1:${address.port}/metrics`, token);
  await eventually(async () => expect(await scrape()).toMatch(/^401 /));
  expect(await scrape('made-up')).toMatch(/^401 /);
  expect(await scrape(await sandbox.serviceAccountToken(s.ref('nobody')))).toMatch(/^403 .*nobody may not get/);
  expect(await scrape(sandbox.access.token)).toMatch(/^200 # HELP/);
});

describe('clients of workload clusters', () => {
  async function workload(value) {
    const s = await scene();
    const store = (text) =>
      admin.apply(Secret, { metadata: s.ref('c-kubeconfig'), data: encodeSecretData({ value: text }) });
    await store(value);
    const { manager, start } = manage(s);
    const clients = manager.workloadClients();
    void start();
    await manager.metadataInformer(Secret).whenSettled();
    return { ...s, store, clientOf: () => clients.get(s.ref('c')) };
  }

  test('one is kept per Cluster, until its Secret changes or goes', async () => {
    const [first, second] = [await sandbox.proxy(), await sandbox.proxy()];
    const s = await workload(sandbox.kubeconfigText({ server: first.url }));
    const use = async () => (await s.clientOf()).find(Secret, s.ref());
    for (let uses = 0; uses < 3; uses++) await use();
    expect(s.proxy.requests({ verb: 'get' })).toHaveLength(1);
    await s.store(sandbox.kubeconfigText({ server: second.url }));
    await eventually(() => first.connections.open === 0);
    await use();
    expect([first.requests().length, second.requests().length]).toEqual([3, 1]);
    await admin.delete(Secret, s.ref('c-kubeconfig'));
    await eventually(() => second.connections.open === 0);
    await expect(use()).rejects.toMatchObject({ name: 'Waiting', reason: 'WaitingForKubeconfig' });
  });

  test('a kubeconfig that would read a file is refused', async () => {
    const s = await workload(sandbox.kubeconfigText().replace('token:', 'tokenFile:'));
    await expect(s.clientOf()).rejects.toMatchObject({ name: 'Stalled', reason: 'KubeconfigInvalid' });
  });
});

describe('Events', () => {
  const report = (message) => ({ type: 'Normal', reason: 'Tested', message });
  const recorderOf = (s) => new EventRecorder({ ...s, component: 'test' });

  test('a repeat raises the count of the earlier Event, or makes a new one once that has expired', async () => {
    const s = await scene();
    const [recorder, widget] = [recorderOf(s), await s.create()];
    const record = () => (recorder.record(widget, report('again')), recorder.drain());
    await record();
    await record();
    const [event, ...others] = await s.events();
    expect([event.count, others]).toEqual([2, []]);
    await admin.delete(Event, event.metadata);
    await record();
    expect(await s.events()).toMatchObject([{ count: 3, source: { component: 'test' } }]);
  });

  test('those of a cluster-scoped object go to the default namespace', async () => {
    const s = await scene();
    const recorder = recorderOf(s);
    const global = await admin.create(Global, { metadata: { name: s.namespace } });
    recorder.record(global, report('hello'));
    await recorder.drain();
    const fields = { 'involvedObject.uid': global.metadata.uid };
    expect(await admin.list(Event, { fields })).toMatchObject([{ metadata: { namespace: 'default' } }]);
  });

  test.each(['reset', 'lose-reply'])('an Event whose connection meets a %s is stored once', async (fault) => {
    const s = await scene();
    s.proxy.inject({ resource: 'events' }, fault, 1);
    const recorder = recorderOf(s);
    recorder.record(await s.create(), report('x'));
    await recorder.drain();
    expect(await s.events()).toHaveLength(1);
  });

  test('recording neither waits nor fails when the server does, and the buffer is bounded', async () => {
    const s = await scene();
    s.proxy.inject({ resource: 'events' }, 'hang');
    const [recorder, widget] = [recorderOf(s), await s.create()];
    for (let uid = 0; uid < 1011; uid++)
      recorder.record({ ...widget, metadata: { ...widget.metadata, uid } }, report('x'));
    expect(s.records.filter(({ msg }) => msg.startsWith('dropped an Event'))).toHaveLength(10);
    recorder.close();
    await s.client.close();
    await recorder.drain();
    expect(s.errors()).toEqual([]);
  });
});
