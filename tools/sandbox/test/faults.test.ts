import { expect, test } from '@jest/globals';
import { Cache, ConfigMap, createLogger, Event } from '@pentad/shared-runtime';
import { systemClock } from '@pentad/shared-runtime/time';
import { usePrivateSandbox } from '@pentad/sandbox/testing';

const sandbox = await usePrivateSandbox({ core: false });
const namespace = await sandbox.namespace();
const labels = { watched: 'yes' };
const draft = (name) => ({ metadata: { namespace, name, labels } });

async function throughProxy() {
  const proxy = await sandbox.proxy();
  const client = sandbox.connect({ server: proxy.url });
  sandbox.defer(() => client.close());
  return { proxy, client };
}

test('the nth write lands before its hook runs, and its reply is lost', async () => {
  const { proxy, client } = await throughProxy();
  let stored;
  const hooked = proxy.atWrite(
    2,
    async () => (stored = await sandbox.client.find(ConfigMap, { namespace, name: 'second' })),
  );
  await client.create(ConfigMap, draft('first'));
  await client.create(Event, { ...draft('uncounted'), involvedObject: { namespace } });
  await expect(client.create(ConfigMap, draft('second'))).rejects.toThrow('cannot reach');
  await hooked;
  expect(stored).toBeDefined();
  await sandbox.eventually(async () => {
    expect(await sandbox.audit.writes({ namespace, resource: 'configmaps', name: 'second' })).toMatchObject([
      { code: 201 },
    ]);
  });
});

test('an informer outlives a restart of the API server that has forgotten its version', async () => {
  const { proxy, client } = await throughProxy();
  await sandbox.client.create(ConfigMap, draft('before'));
  const cache = new Cache({ client, namespace, clock: systemClock, log: createLogger({ level: 'silent' }) });
  const informer = cache.informer(ConfigMap, { labels: { matchLabels: labels } });
  const stop = new AbortController();
  sandbox.defer(() => stop.abort());
  cache.start(stop.signal);
  (await sandbox.eventually(() => proxy.watches()[0] ?? false)).silence();
  await sandbox.client.delete(ConfigMap, { namespace, name: 'before' });
  await sandbox.client.create(ConfigMap, draft('after'));
  await sandbox.controlPlane.compactEtcd();
  await sandbox.controlPlane.startApiServer();
  proxy.connections.cut();
  await sandbox.eventually(() => informer.get({ namespace, name: 'after' }) !== undefined, { timeoutMs: 100_000 });
  expect(informer.get({ namespace, name: 'before' })).toBeUndefined();
  expect(proxy.requests({ verb: 'list' }).length).toBeGreaterThan(1);
}, 180_000);
