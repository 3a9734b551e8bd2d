import { describe, expect, test } from '@jest/globals';
import { standInCrd } from '@pentad/sandbox/testing';
import { CustomResourceDefinition, Secret } from '../src/api/builtin.ts';
import { defineKind, resourceName } from '../src/api/kind.ts';
import { encodeSecretData } from '../src/api/secret-data.ts';
import { admin, eventually, gate, metric, sandbox, scene, startCache, Widget } from './harness.ts';

const LIST = { verb: 'list', resource: 'widgets' };
const WATCH = { verb: 'watch', resource: 'widgets' };

/** An informer whose timers are on the scene's manual clock, and the changes that it has reported. */
function inform(s, options?, kind = Widget) {
  const cache = startCache(s, s.clock);
  const informer = cache.informer(kind, options);
  const changes = [];
  informer.subscribe(({ type, object }) => changes.push(`${type} ${object.metadata.name}`));
  return { cache, informer, changes, reports: (...expected) => eventually(() => expect(changes).toEqual(expected)) };
}

/** Waits for the informer to back off, lets that time pass, and returns it. */
async function passBackoff({ clock }) {
  const delayMs = await eventually(() => clock.pendingMs.find((ms) => ms < 34_000) ?? false);
  await clock.advance(delayMs);
  return delayMs;
}

describe('listing', () => {
  test('one informer serves all who ask for the same kind and selection, and a read starts none', async () => {
    const s = await scene();
    const { cache, informer } = inform(s);
    expect(cache.informer(Widget)).toBe(informer);
    await s.watch();
    await s.client.find(Secret, s.ref());
    expect(s.proxy.requests().map(({ verb }) => verb)).toEqual(['list', 'watch', 'get']);
    expect(cache.informer(Widget, { labels: { matchLabels: { a: 'b' } } })).not.toBe(informer);
  });

  test('a long list is paged, starts again after a 410, and shows nothing until its last page', async () => {
    const s = await scene();
    const names = Array.from({ length: 101 }, (_, index) => `s${index}`);
    await Promise.all(names.map((name) => admin.create(Secret, { metadata: s.ref(name) })));
    const secondPage = ({ query }) => query.continue !== undefined;
    const [reached, release] = [gate(), gate()];
    s.proxy.inject(secondPage, { status: 410 });
    s.proxy.inject(secondPage, () => (reached.resolve(), release.promise));
    const informer = startCache(s).metadataInformer(Secret);
    await reached.promise;
    expect(informer.list()).toEqual([]);
    release.resolve();
    await informer.whenSettled();
    expect(informer.list()).toHaveLength(101);
    const pages = s.proxy.requests({ verb: 'list' }).map((request) => [request.query.limit, secondPage(request)]);
    expect(pages).toEqual([false, true, false, true].map((later) => ['100', later]));
  });

  test('it lists first, then watches from the version of the list, with bookmarks and a timeout', async () => {
    const s = await scene();
    const { metadata } = await s.create();
    inform(s);
    const { query } = (await s.watch()).request;
    expect(s.proxy.requests()[0]).toMatchObject({ verb: 'list', query: { limit: '500' } });
    expect(query).toEqual({
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: '290',
      resourceVersion: expect.any(String),
    });
    expect(BigInt(query.resourceVersion)).toBeGreaterThanOrEqual(BigInt(metadata.resourceVersion));
  });

  test('Secrets are watched as metadata, without the copy of their data that kubectl leaves', async () => {
    const s = await scene();
    const cache = startCache(s);
    expect(() => cache.informer(Secret)).toThrow('caching all secrets is not allowed');
    const informer = cache.metadataInformer(Secret);
    await informer.whenSettled();
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter2', kept: 'yes' };
    await admin.create(Secret, { metadata: { ...s.ref('watched'), annotations }, data: encodeSecretData({ a: 'b' }) });
    await s.client.create(Secret, {
      metadata: { ...s.ref('written'), annotations },
      data: encodeSecretData({ a: 'b' }),
    });
    await eventually(() => expect(informer.list()).toHaveLength(2));
    for (const { metadata, ...rest } of informer.list()) {
      expect(rest).toEqual({ apiVersion: 'v1', kind: 'Secret' });
      expect(metadata.annotations).toEqual({ kept: 'yes' });
    }
    expect(s.proxy.requests({ verb: 'list' })[0].headers.accept).toContain('as=PartialObjectMetadataList;');
    expect(s.proxy.requests({ verb: 'watch' })[0].headers.accept).toContain('as=PartialObjectMetadata;');
  });

  test('cached objects are read-only and have no managedFields', async () => {
    const s = await scene();
    expect((await s.create('a', { size: 1 })).metadata.managedFields).toBeDefined();
    const { informer } = inform(s);
    await informer.whenSettled();
    expect(informer.get(s.ref()).metadata.managedFields).toBeUndefined();
    expect(() => (informer.get(s.ref()).spec.size = 2)).toThrow('read only');
  });

  test('the server does the selecting, and an object that stops matching arrives as a delete', async () => {
    const s = await scene();
    await s.create('a', {}, { labels: { shard: 'one' } });
    await s.create('b');
    const { reports } = inform(s, { labels: { matchLabels: { shard: 'one' } } });
    expect((await s.watch()).request).toMatchObject({ namespace: s.namespace, query: { labelSelector: 'shard=one' } });
    await s.patch('a', { metadata: { labels: { shard: 'two' } } });
    await reports('add a', 'delete a');
  });

  test('an optional kind waits for its CRD without holding up the start, and survives its removal', async () => {
    const s = await scene();
    const Late = defineKind({ apiVersion: `${s.namespace}.example/v1`, kind: 'Late', plural: 'lates' });
    const { cache, informer, changes } = inform(s, { optional: true }, Late);
    await cache.whenSynced(45_000);
    expect(informer.state).toBe('absent');
    const reaches = (state) => eventually(async () => (await s.clock.advance(5000), informer.state === state));
    await sandbox.installCrds([standInCrd(Late)]);
    await reaches('synced');
    await admin.create(Late, { metadata: s.ref() });
    await eventually(() => expect(changes).toEqual(['add a']));
    await admin.delete(CustomResourceDefinition, { name: resourceName(Late) });
    await reaches('absent');
    expect(changes).toEqual(['add a', 'delete a']);
  });
});

describe('a watch that ends', () => {
  test('a clean close resumes from the last event or bookmark, with no list', async () => {
    const s = await scene();
    const { changes, reports } = inform(s);
    const first = await s.watch();
    await s.create();
    await reports('add a');
    const { resourceVersion } = (await admin.create(Secret, { metadata: s.ref() })).metadata;
    first.send(`${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion } } })}\n`);
    first.close();
    await eventually(() => expect(s.proxy.requests(WATCH)[1].query.resourceVersion).toBe(resourceVersion));
    expect(s.proxy.requests(LIST)).toHaveLength(1);
    expect(changes).toEqual(['add a']);
  });

  test.each([
    ['a 410', { status: 410 }],
    ['a 410 inside a 200', { status: 410, asEvent: true }],
    ['a version that is too large', { status: 504, causes: ['ResourceVersionTooLarge'], asEvent: true }],
  ])('%s brings a new list, which reports only the difference', async (_, refusal) => {
    const s = await scene();
    for (const name of ['changed', 'deleted', 'replaced', 'same']) await s.create(name, { size: 1 });
    const { informer, changes } = inform(s);
    const watch = await s.watch();
    const lastKnown = [];
    informer.subscribe(({ type, object }) => type === 'delete' && lastKnown.push(object.spec.size));
    changes.length = 0;
    watch.silence();
    await s.patch('changed', { spec: { size: 2 } });
    await Promise.all([s.remove('deleted'), s.remove('replaced')]);
    await Promise.all([s.create('replaced'), s.create('new')]);
    s.proxy.inject(WATCH, refusal);
    s.clock.jump(2000);
    watch.close();
    const expected = ['update changed', 'delete deleted', 'delete replaced', 'add replaced', 'add new'];
    await eventually(() => expect(changes).toEqual(expected));
    expect(lastKnown).toEqual([1, 1]);
  });

  test('an outage is retried for ever in one loop, from 800 ms to 30 s, and afresh after two healthy minutes', async () => {
    const s = await scene();
    s.proxy.inject(LIST, { status: 500 }, 8);
    const { reports } = inform(s);
    for (const [failures, expectedMs] of [800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000].entries()) {
      await eventually(() => s.clock.pendingMs.length === 1);
      expect(s.proxy.requests()).toHaveLength(failures + 1);
      const ratio = (await passBackoff(s)) / expectedMs;
      expect(ratio >= 0.999 && ratio <= 1.101).toBe(true);
    }
    const watch = await s.watch();
    s.clock.jump(121_000);
    await s.create();
    await reports('add a');
    watch.cut();
    await eventually(() => s.clock.pendingMs[0] > 0);
    expect(await passBackoff(s)).toBeLessThan(900);
  });

  test('a relist that is throttled or fails waits as told, and then misses nothing', async () => {
    const s = await scene();
    const { reports } = inform({ ...s, client: s.connect({ clock: s.clock }) });
    const watch = await s.watch();
    watch.silence();
    await s.create();
    s.proxy.inject(LIST, { status: 429, retryAfterSeconds: 7 });
    s.proxy.inject(LIST, { status: 500 });
    watch.fail({ status: 410 });
    await eventually(() => expect(s.clock.pendingMs).toEqual([7000]));
    await s.clock.advance(7000);
    await eventually(() => s.clock.pendingMs[0] < 2000);
    await passBackoff(s);
    await reports('add a');
  });

  test('a watch that is refused waits for Retry-After, and one that closes at once backs off', async () => {
    const s = await scene();
    s.proxy.inject(WATCH, { status: 429, retryAfterSeconds: 9 });
    s.proxy.inject(WATCH, 'empty');
    inform(s);
    expect(await passBackoff(s)).toBe(9000);
    expect(await passBackoff(s)).toBeGreaterThanOrEqual(1599);
    await s.watch();
    // The second only asks whether the server still has our version.
    expect(s.proxy.requests(LIST).map(({ query }) => query.limit)).toEqual(['500', '1']);
  });

  test('a dead connection is given up after 90 s of silence, for a new one', async () => {
    const s = await scene();
    const { reports } = inform(s);
    await s.watch();
    s.proxy.connections.blackHole();
    await s.create();
    await s.clock.advance(89_000);
    expect(s.proxy.requests(WATCH)).toHaveLength(1);
    expect(await metric(s.metrics, 'pentad_informer_silence_seconds')).toBe(89);
    await s.clock.advance(1000);
    await reports('add a');
  });

  test('quiet watches share their new connection, and do not open one each', async () => {
    const s = await scene();
    const cache = startCache(s, s.clock);
    const watching = (count) => eventually(() => expect(s.proxy.requests(WATCH)).toHaveLength(count));
    for (const count of [1, 2, 3, 4]) {
      cache.informer(Widget, { labels: { matchLabels: { quiet: String(count) } } });
      await watching(count);
      await s.clock.advance(1000);
    }
    const { opened } = s.proxy.connections;
    await s.clock.advance(85_000);
    for (const count of [5, 6, 7, 8]) {
      await s.clock.advance(1000);
      await watching(count);
    }
    expect(s.proxy.connections.opened - opened).toBe(1);
  });

  test('a busy watch is never cut for its age', async () => {
    const s = await scene();
    const { changes } = inform(s);
    await s.watch();
    for (let minute = 1; minute <= 4; minute++) {
      await s.clock.advance(60_000);
      await s.create(`w${minute}`);
      await eventually(() => changes.length === minute);
    }
    expect(s.proxy.requests(WATCH)).toHaveLength(1);
  });

  test.each([
    ['cut', (watch) => (watch.send('{"type":"ADDED","obj'), watch.close())],
    ['unparsable', (watch) => watch.send('hunter2\n')],
  ])('a line that is %s restarts the watch from the last good version', async (_, spoil) => {
    const s = await scene();
    const { reports } = inform(s);
    const watch = await s.watch();
    const { metadata } = await s.create('a');
    await reports('add a');
    watch.silence();
    await s.create('b');
    spoil(watch);
    await passBackoff(s);
    await reports('add a', 'add b');
    expect(s.proxy.requests(WATCH)[1].query.resourceVersion).toBe(metadata.resourceVersion);
    expect(JSON.stringify(s.records)).not.toContain('hunter2');
    await eventually(() => s.proxy.watches().length === 1);
  });
});

describe('handlers and indexes', () => {
  test('a handler or an index that throws is logged and affects no other', async () => {
    const s = await scene();
    const { informer, reports } = inform(s);
    const later = [];
    informer.subscribe(({ object }) => object.spec.extra.missing);
    informer.subscribe(({ object }) => later.push(object.metadata.name));
    const byLetter = informer.index('letter', ({ spec }) => [...spec.id]);
    await s.create('bad');
    await s.create('good', { id: 'xy', extra: {} });
    await reports('add bad', 'add good');
    expect(later).toEqual(['bad', 'good']);
    expect([...byLetter('x'), ...byLetter('y')].map(({ metadata }) => metadata.name)).toEqual(['good', 'good']);
    expect(s.errors().map(({ name }) => name)).toEqual(['bad', 'bad']);
  });

  test('the cache and its indexes already show a change when a handler gets its old and new object', async () => {
    const s = await scene();
    await s.create('a', { secret: 'one' });
    const { informer } = inform(s);
    const bySecret = informer.index('secret', ({ spec }) => [spec.secret]);
    const seen = gate();
    informer.subscribe(({ old, object }) => {
      if (old)
        seen.resolve([
          old.spec.secret,
          informer.get(s.ref()) === object,
          bySecret('one').length,
          bySecret('two').length,
        ]);
    });
    await s.watch();
    await s.patch('a', { spec: { secret: 'two' } });
    expect(await seen.promise).toEqual(['one', true, 0, 1]);
    expect(s.proxy.requests()).toHaveLength(2);
  });
});

describe('our own writes', () => {
  test('a write shows at once, and a late event never takes it back', async () => {
    const s = await scene();
    await s.create('a', { size: 1 });
    const { informer, reports } = inform(s);
    const watch = await s.watch();
    const shown = [];
    informer.subscribe(({ old }) => old && shown.push(informer.get(s.ref()).spec.size));
    watch.silence();
    await s.patch('a', { spec: { size: 2 } });
    await s.client.patch(Widget, s.ref(), { spec: { size: 3 } });
    expect(informer.get(s.ref()).spec.size).toBe(3);
    watch.resume();
    await reports('add a', 'update a', 'update a');
    expect(shown).toEqual([3, 3]);
  });

  test('giving up the last finalizer hides the object at once, and a namesake shows again', async () => {
    const s = await scene();
    await s.create('a', {}, { finalizers: ['test.example/hold'] });
    const { informer, reports } = inform(s);
    const watch = await s.watch();
    watch.silence();
    await s.remove();
    await s.client.patch(Widget, s.ref(), { metadata: { finalizers: null } });
    expect(informer.get(s.ref())).toBeUndefined();
    const { metadata } = await s.create();
    watch.resume();
    await reports('add a', 'update a', 'delete a', 'add a');
    expect(informer.get(s.ref()).metadata.uid).toBe(metadata.uid);
  });
});
