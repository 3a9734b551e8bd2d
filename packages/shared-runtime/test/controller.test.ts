import { describe, expect, test } from '@jest/globals';
import { Secret } from '../src/api/builtin.ts';
import { controllerReference } from '../src/api/owners.ts';
import { whenAborted } from '../src/base/deadline.ts';
import { Cluster } from '../src/cluster-api/kinds.ts';
import { findCondition } from '../src/conditions/condition.ts';
import { WATCH_FILTER_LABEL } from '../src/controller/controller.ts';
import { Failure, Stalled, Waiting } from '../src/controller/errors.ts';
import {
  annotationsChanged,
  anyOf,
  generationChanged,
  labelsChanged,
  ownersChanged,
  toController,
  watch,
} from '../src/controller/watches.ts';
import { admin, control, eventually, gate, metric, scene, startCache, Widget } from './harness.ts';

const status = { owned: ['Ready'] };
const ready = async (s, name?) => findCondition((await s.get(name)).status?.conditions, 'Ready');
const label = (value) => ({ metadata: { labels: { touched: String(value) } } });
const fail = (error) => () => {
  throw error;
};

describe('runs', () => {
  test('with readyOnSuccess off, a run that says nothing leaves Ready alone', async () => {
    const s = await scene();
    await s.create('a');
    const { ran } = await control(s, { status: { ...status, readyOnSuccess: false }, reconcile: () => undefined });
    await ran(1);
    expect((await s.get('a')).status).toEqual({ observedGeneration: 1 });
  });

  test('summarize sees a setback in the conditions, and what it derives is written with them', async () => {
    const s = await scene();
    await s.create('a');
    const { ran } = await control(s, {
      status: { owned: ['Ready', 'Built'] },
      reconcile: fail(new Stalled('Broken', 'it broke', { conditions: ['Built'] })),
      summarize: ({ conditions }, { message }) =>
        conditions.set({ ...conditions.get('Built'), type: 'Ready', message }),
    });
    await ran(1);
    expect(await ready(s, 'a')).toMatchObject({ status: 'False', reason: 'Broken', message: 'it broke' });
  });

  test('changes during a run cause exactly one more, and never a second at once', async () => {
    const s = await scene();
    await s.create('a', { size: 0 });
    const release = gate();
    const sizes = [];
    const reconcile = async ({ object }) => void (sizes.push(object.spec.size), await release.promise);
    const { informer, ran } = await control(s, { concurrency: 5, reconcile });
    await eventually(() => sizes.length === 1);
    for (const size of [1, 2, 3]) await s.patch('a', { spec: { size } });
    await eventually(() => informer.get(s.ref()).spec.size === 3);
    expect(sizes).toEqual([0]);
    release.resolve();
    await ran(2);
    expect(sizes).toEqual([0, 3]);
  });

  test('different objects run side by side up to the concurrency, and a change overtakes the first list', async () => {
    const s = await scene();
    for (const name of ['a', 'b', 'c', 'd']) await s.create(name);
    const release = gate();
    const started = [];
    const reconcile = async ({ object }) => void (started.push(object.metadata.name), await release.promise);
    const { informer, ran } = await control(s, { concurrency: 2, reconcile });
    await s.create('new');
    await eventually(() => informer.list().length === 5 && started.length >= 2);
    expect(started).toEqual(['a', 'b']);
    expect(await metric(s.metrics, 'workqueue_depth', 'priority="-100"')).toBe(2);
    expect(await metric(s.metrics, 'workqueue_depth', 'priority="0"')).toBe(1);
    release.resolve();
    await ran(5);
    expect(started).toEqual(['a', 'b', 'new', 'c', 'd']);
  });

  test('a wait inside a wait lends no second worker', async () => {
    const s = await scene();
    for (const name of ['a', 'b', 'c']) await s.create(name);
    const release = gate();
    const started = [];
    const reconcile = async (run) => {
      const wait = () => release.promise;
      started.push(run.object.metadata.name);
      await (started.length === 1 ? run.withoutWorker(() => run.withoutWorker(wait)) : wait());
    };
    const { ran } = await control(s, { reconcile });
    await eventually(() => started.length >= 2);
    expect(await metric(s.metrics, 'workqueue_depth', 'priority="-100"')).toBe(1);
    release.resolve();
    await ran(3);
  });

  test("onEvent is told of a step's Events, and not of the runtime's", async () => {
    const s = await scene();
    await s.create('a');
    const told = [];
    const { ran } = await control(s, {
      status,
      reconcile(run) {
        run.event({ type: 'Normal', reason: 'Begun', message: 'it began' });
        throw new Stalled('Broken', 'it broke');
      },
      onEvent: ({ metadata }, { reason }) => void told.push(`${metadata.name} ${reason}`),
    });
    await ran(1);
    expect(told).toEqual(['a Begun']);
  });

  test('an error backs off, a requeue or a success resets the count, and a terminal error keeps it', async () => {
    const s = await scene();
    await s.create();
    const error = fail(new Error('no'));
    const script = [
      error,
      error,
      fail(new Stalled('Stuck', 'no')),
      error,
      () => ({ requeueAfterMs: 7000 }),
      error,
      () => {},
    ];
    const backoff = { baseMs: 1000, maxMs: 60_000 };
    const { ran, count } = await control(s, { backoff, reconcile: () => script.shift()() });
    for (const [index, seconds] of [1, 2, undefined, 4, 7, 1].entries()) {
      await ran(index + 1);
      expect(s.clock.pendingMs.map((ms) => Math.floor(ms / 1000 + 1e-6))).toEqual(seconds ? [seconds] : []);
      await (seconds ? s.clock.advance(seconds * 1100) : s.patch('a', label(1)));
    }
    await ran(7);
    expect(s.clock.pendingMs).toEqual([]);
    expect(await Promise.all(['error', 'requeue_after', 'success', 'requeue'].map(count))).toEqual([5, 1, 1, 0]);
    expect(await metric(s.metrics, 'controller_runtime_terminal_reconcile_errors_total')).toBe(1);
  });

  test.each([undefined, null, 'text', 42])('a thrown %p is an error like any other', async (thrown) => {
    const s = await scene();
    await s.create();
    const { ran, count } = await control(s, { status, reconcile: fail(thrown) });
    await ran(1);
    expect(await ready(s)).toMatchObject({ status: 'False', reason: 'InternalError', message: String(thrown) });
    expect(await count('error')).toBe(1);
    expect(await metric(s.metrics, 'controller_runtime_reconcile_panics_total')).toBe(1);
  });

  test('a run is not woken by its own writes, even if each run writes something new', async () => {
    const s = await scene();
    await s.create();
    const reconcile = ({ object }) => void (object.status = { count: (object.status?.count ?? 0) + 1 });
    await (await control(s, { reconcile })).ran(1);
    expect(s.writes()).toEqual(['patch widgets/status']);
  });

  test('the run after a status write reads that status, though the watch lags', async () => {
    const s = await scene();
    await s.create();
    const watching = gate();
    const read = [];
    const { controller, count, ran } = await control(s, {
      async reconcile({ object }) {
        await watching.promise;
        object.status = { count: read.push(object.status?.count) };
      },
    });
    const lagging = await s.watch();
    lagging.silence();
    watching.resolve();
    await eventually(async () => (await count()) === 1);
    controller.enqueue(s.ref());
    await eventually(async () => (await count()) === 2);
    expect(read).toEqual([undefined, 1]);
    expect(s.proxy.writes().map((request) => request.status)).toEqual([200, 200]);
    lagging.resume();
    await ran(2);
  });

  test('a timeout fires the signal, and the key stays locked until the run settles', async () => {
    const s = await scene();
    await s.create();
    const release = gate();
    const signals = [];
    async function reconcile({ signal }) {
      signals.push(signal);
      await release.promise;
      signal.throwIfAborted();
    }
    const { controller, ran } = await control(s, { status, timeoutMs: 60_000, concurrency: 2, reconcile });
    await eventually(() => signals.length === 1);
    controller.enqueue(s.ref());
    await s.clock.advance(60_000);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
    release.resolve();
    await ran(2);
    expect(await metric(s.metrics, 'controller_runtime_reconcile_timeouts_total')).toBe(1);
    expect((await s.events()).map(({ message }) => message)).toContain('the reconcile did not finish within 1m');
  });

  test('a run that is stopped still writes what it has learnt, and reports no failure', async () => {
    const s = await scene();
    await s.create();
    const entered = gate();
    async function reconcile({ object, signal }) {
      object.status = { count: 1 };
      entered.resolve();
      await whenAborted(signal);
      signal.throwIfAborted();
    }
    const { stop } = await control(s, { status, reconcile });
    await entered.promise;
    await stop();
    expect((await s.get()).status).toEqual({ count: 1 });
    expect(s.errors()).toEqual([]);
  });

  test('an object that goes takes its timer and its failure count with it', async () => {
    const s = await scene();
    await s.create();
    const forgotten = [];
    const { ran } = await control(s, { reconcile: fail(new Error('no')), forget: (key) => forgotten.push(key) });
    await s.clock.advance(0);
    await ran(1);
    await s.clock.advance(6);
    await ran(2);
    await s.remove();
    await ran(3);
    expect([s.clock.pendingMs, forgotten]).toEqual([[], [`${s.namespace}/a`]]);
    await s.create();
    await ran(4);
    expect(s.clock.pendingMs[0]).toBeLessThan(6);
  });

  test('what was kept for an object is dropped before a namesake runs', async () => {
    const s = await scene();
    await s.create();
    const release = gate();
    const calls = [];
    const reconcile = async () => void (calls.push('run'), await release.promise);
    const { informer, ran } = await control(s, { reconcile, forget: () => calls.push('forget') });
    await eventually(() => calls.length === 1);
    await s.remove();
    const { uid } = (await s.create()).metadata;
    await eventually(() => informer.get(s.ref())?.metadata.uid === uid);
    release.resolve();
    await ran(2);
    expect(calls).toEqual(['run', 'forget', 'run']);
  });

  test('an object with an unusable value fails alone, and says which', async () => {
    const s = await scene();
    await s.create('bad', { colour: 'octarine' });
    await s.create('good');
    await (await control(s, { status, reconcile() {} })).ran(2);
    expect(await ready(s, 'bad')).toMatchObject({ reason: 'InvalidSpec', message: 'spec.colour: is not a colour' });
    expect(await ready(s, 'good')).toMatchObject({ status: 'True' });
  });

  test('a conflict is retried promptly, with no error, Warning or failed condition', async () => {
    const s = await scene();
    const stale = await admin.create(Secret, { metadata: s.ref() });
    await admin.patch(Secret, s.ref(), label(1));
    await s.create();
    const reconcile = async ({ client }) => void (await client.update(Secret, stale));
    await (await control(s, { status, backoff: { baseMs: 60_000, maxMs: 60_000 }, reconcile })).ran(1);
    expect(s.clock.pendingMs[0]).toBeLessThan(6);
    expect([s.errors(), await s.events(), await ready(s)]).toEqual([[], [], undefined]);
  });
});

describe('what wakes a controller', () => {
  test('a resync runs every object from memory, within a tenth of the period, and writes nothing', async () => {
    const s = await scene();
    await Promise.all([s.create('a'), s.create('b')]);
    const { ran } = await control(s, { status, reconcile() {} }, { syncPeriodMs: 600_000 });
    await ran(2);
    await s.watch();
    const requests = s.proxy.requests().length;
    await s.clock.advance(539_000);
    await ran(2);
    await s.clock.advance(121_000);
    await ran(4);
    expect(s.proxy.requests()).toHaveLength(requests);
  });

  test('a generation filter passes creates, spec changes and deletion, and nothing else', async () => {
    const s = await scene();
    const { ran } = await control(s, { when: generationChanged, reconcile() {} });
    await s.create();
    await ran(1);
    await s.patch('a', {
      metadata: { labels: { a: 'b' }, annotations: { a: 'b' }, finalizers: ['test.example/hold'] },
    });
    await ran(1);
    await s.patch('a', { spec: { size: 1 } });
    await ran(2);
    await s.remove();
    await ran(3);
    await s.patch('a', { metadata: { finalizers: null } });
    await ran(4);
  });

  test('filters for labels, annotations and owners can be combined', async () => {
    const s = await scene();
    await s.create();
    const owner = controllerReference(await admin.create(Secret, { metadata: s.ref() }));
    const { ran } = await control(s, { when: anyOf(labelsChanged, annotationsChanged, ownersChanged), reconcile() {} });
    await ran(1);
    for (const [index, metadata] of [
      { labels: { a: 'b' } },
      { annotations: { a: 'b' } },
      { ownerReferences: [owner] },
    ].entries()) {
      await s.patch('a', { metadata });
      await ran(index + 2);
    }
    await s.patch('a', { spec: { size: 1 } });
    await ran(4);
  });

  test('a watch filter leaves objects without its label untouched', async () => {
    const s = await scene();
    await s.create('ours', {}, { labels: { [WATCH_FILTER_LABEL]: 'blue' } });
    await s.create('theirs', {}, { labels: { [WATCH_FILTER_LABEL]: 'green' } });
    await s.create('plain');
    await (await control(s, { status, reconcile() {} }, { watchFilter: 'blue' })).ran(3);
    expect(s.proxy.writes().map(({ name }) => name)).toEqual(['ours']);
  });

  test('a child that moves wakes both owners, whatever version its reference names', async () => {
    const s = await scene();
    const [a, b] = [await s.create('a'), await s.create('b')];
    const cache = startCache(s);
    const woken = [];
    const watches = [watch(cache.metadataInformer(Secret), toController(Widget))];
    const { ran } = await control(
      s,
      { watches, reconcile: ({ object }) => void woken.push(object.metadata.name) },
      { cache },
    );
    await ran(2);
    await admin.create(Secret, { metadata: { ...s.ref(), ownerReferences: [controllerReference(a)] } });
    await ran(3);
    await admin.patch(Secret, s.ref(), { metadata: { ownerReferences: [controllerReference(b)] } });
    await ran(5);
    expect(woken.slice(2)).toEqual(['a', 'a', 'b']);
    const ownedAs = (apiVersion) => ({
      metadata: { ...s.ref(), ownerReferences: [{ ...controllerReference(b), apiVersion }] },
    });
    expect(toController(Widget)(ownedAs('runtime.test.example/v1alpha7'))).toEqual([s.ref('b')]);
    expect(toController(Widget)(ownedAs(Cluster.apiVersion))).toEqual([]);
  });
});

describe('what a run tells', () => {
  test('an Event marks each change of outcome, and no repeat of one', async () => {
    const s = await scene();
    const { uid } = (await s.create()).metadata;
    const waiting = fail(new Waiting('WaitingForParts', 'Waiting for parts'));
    const script = [waiting, waiting, fail(new Stalled('Broken', 'It broke')), () => {}, () => {}];
    const { controller, ran } = await control(s, { status, reconcile: () => script.shift()() });
    for (let runs = 1; runs <= 5; runs++) {
      if (runs > 1) controller.enqueue(s.ref());
      await ran(runs);
    }
    const events = (await s.events()).map(({ type, reason, count, involvedObject }) => [
      type,
      reason,
      count,
      involvedObject.uid,
    ]);
    const expected = [
      ['Normal', 'Ready'],
      ['Normal', 'WaitingForParts'],
      ['Warning', 'Broken'],
    ];
    expect(events.toSorted()).toEqual(expected.map((event) => [...event, 1, uid]));
  });

  test('an error is logged once, with its causes and the run, and URLs lose their credentials', async () => {
    const s = await scene();
    await s.create();
    const cause = new Error('GET https://me:hunter2@host.example/x?sig=hunter2 failed');
    await (await control(s, { status, reconcile: fail(new Failure('NoParts', 'Cannot order', { cause })) })).ran(1);
    const message = 'Cannot order: GET https://host.example/x failed';
    expect(s.errors()).toEqual([
      expect.objectContaining({ controller: 'widget', ...s.ref(), reconcileID: expect.any(String), error: message }),
    ]);
    expect(await ready(s)).toMatchObject({ reason: 'NoParts', message });
  });

  test("metrics have controller-runtime's names", async () => {
    const s = await scene();
    await s.create();
    await (await control(s, { concurrency: 3, reconcile() {} })).ran(1);
    const expected = {
      controller_runtime_reconcile_errors_total: 0,
      controller_runtime_reconcile_time_seconds_count: 1,
      controller_runtime_max_concurrent_reconciles: 3,
      controller_runtime_active_workers: 0,
      workqueue_adds_total: 1,
      workqueue_retries_total: 0,
      workqueue_queue_duration_seconds_count: 1,
      workqueue_work_duration_seconds_count: 1,
      workqueue_unfinished_work_seconds: 0,
      workqueue_longest_running_processor_seconds: 0,
    };
    for (const [name, value] of Object.entries(expected)) {
      expect([name, await metric(s.metrics, name, 'controller="widget"')]).toEqual([name, value]);
    }
    expect(
      await metric(s.metrics, 'rest_client_requests_total', 'code="200"', 'method="GET"', 'host="127.'),
    ).toBeGreaterThan(0);
  });
});
