// One outage of the API server, as the kubelet and the runtime's informer that it stands on each meet it.
import { beforeAll, expect, test } from '@jest/globals';
import { usePrivateSandbox } from '@pentad/sandbox/testing';
import { Cache, ConfigMap, createLogger, Pod } from '@pentad/shared-runtime';
import { systemClock } from '@pentad/shared-runtime/time';
import { Kubelet } from '../src/index.ts';

const sandbox = await usePrivateSandbox({ core: false });
const { client, controlPlane } = sandbox;
const [namespace, proxy] = await Promise.all([sandbox.namespace(), sandbox.proxy()]);
const ref = (name) => ({ namespace, name });
const reaches = (phase) =>
  sandbox.eventually(async () => expect((await client.get(Pod, ref('sleeper'))).status.phase).toBe(phase));
let informer;

async function startSleeper() {
  const images = { sleeper: { files: {}, env: { PATH: '/usr/bin:/bin' } } };
  const start = async (context) => ({ kubelet: await Kubelet.start(context, { labels: {}, images }) });
  const { kubelet } = await sandbox.startServices({ start }, { namespace });
  const spec = { containers: [{ name: 'main', image: 'sleeper', command: ['sleep', '600'] }] };
  await sandbox.eventually(() => client.create(Pod, { metadata: ref('sleeper'), spec }));
  await reaches('Running');
  return kubelet.workers[0];
}

/** It has seen the ConfigMap `before`, and misses its replacement by `after`. */
async function startStaleInformer() {
  const labels = { watched: 'yes' };
  const create = (name) => client.create(ConfigMap, { metadata: { ...ref(name), labels } });
  await create('before');
  const [proxied, stop] = [sandbox.connect({ server: proxy.url }), new AbortController()];
  sandbox.defer(() => proxied.close());
  sandbox.defer(() => stop.abort());
  const cache = new Cache({ client: proxied, namespace, clock: systemClock, log: createLogger({ level: 'silent' }) });
  informer = cache.informer(ConfigMap, { labels: { matchLabels: labels } });
  cache.start(stop.signal);
  (await sandbox.eventually(() => proxy.watches()[0] ?? false)).silence();
  await client.delete(ConfigMap, ref('before'));
  await create('after');
}

beforeAll(async () => {
  const [sleeper] = await Promise.all([startSleeper(), startStaleInformer()]);
  await controlPlane.compactEtcd();
  await controlPlane.stopApiServer();
  await sleeper.kill();
  await controlPlane.startApiServer();
  proxy.connections.cut();
}, 180_000);

test('a container that ends while the API server is down is reported once it is back', () => reaches('Failed'));

test('an informer outlives a restart of the API server that has forgotten its version', async () => {
  await sandbox.eventually(() => informer.get(ref('after')) !== undefined, { timeoutMs: 100_000 });
  expect(informer.get(ref('before'))).toBeUndefined();
  expect(proxy.requests({ verb: 'list' }).length).toBeGreaterThan(1);
}, 180_000);
