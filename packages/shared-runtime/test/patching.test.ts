import { describe, expect, test } from '@jest/globals';
import { Secret } from '../src/api/builtin.ts';
import { controllerReference, isOwnedBy } from '../src/api/owners.ts';
import { isAlreadyExists } from '../src/client/api-error.ts';
import { pauseReason } from '../src/cluster-api/conventions.ts';
import { PAUSED_ANNOTATION } from '../src/cluster-api/names.ts';
import { findCondition } from '../src/conditions/condition.ts';
import { legacyConditions, standardConditions } from '../src/conditions/lists.ts';
import { Waiting } from '../src/controller/errors.ts';
import { edit } from '../src/patch/patcher.ts';
import { admin, control, eventually, scene, Widget } from './harness.ts';

const OURS = 'test.example/ours';
const THEIRS = 'test.example/theirs';
const status = { owned: ['Ready', 'Paused', 'Deleting'] };
const condition = async (s, type) => findCondition((await s.get()).status?.conditions, type);
const foreign = (type) => ({
  type,
  status: 'True',
  reason: 'Theirs',
  message: '',
  lastTransitionTime: '2020-01-01T00:00:00Z',
});
const PATCH = { verb: 'patch', resource: 'widgets' };
const PATCH_STATUS = { verb: 'patch', resource: 'widgets/status' };

describe('writing changes', () => {
  test('the spec is written before the status, and that write of ours causes one more run', async () => {
    const s = await scene();
    await s.create('a', { extra: { unknown: [1, { kept: null }] } });
    const generations = [];
    function reconcile({ object }) {
      generations.push([object.metadata.generation, object.status?.observedGeneration]);
      object.spec.id = 'made';
    }
    await (await control(s, { status, reconcile })).ran(2);
    expect(s.writes()).toEqual(['patch widgets', 'patch widgets/status', 'patch widgets/status']);
    expect(generations).toEqual([
      [1, undefined],
      [2, 1],
    ]);
    expect(await s.get()).toMatchObject({
      spec: { extra: { unknown: [1, { kept: null }] } },
      status: { observedGeneration: 2 },
    });
  });

  test('a flush that leaves the status for later writes the rest, and loses nothing', async () => {
    const s = await scene();
    await s.create();
    const stored = [];
    async function reconcile(run) {
      run.object.metadata.annotations = { note: 'first' };
      run.conditions.setTrue('Ready');
      await run.flush({ status: false });
      stored.push(await s.get());
    }
    await (await control(s, { status, reconcile })).ran(1);
    expect(stored[0].metadata.annotations).toEqual({ note: 'first' });
    expect(stored[0].status).toBeUndefined();
    expect(await condition(s, 'Ready')).toMatchObject({ status: 'True' });
  });

  test('a converged object costs no write, across a restart', async () => {
    const s = await scene();
    await s.create();
    const reconciler = { status, finalizer: { name: OURS, cleanup() {} }, reconcile() {} };
    const first = await control(s, reconciler);
    await first.ran(1);
    await first.stop();
    const written = s.proxy.requests(({ verb }) => verb === 'patch' || verb === 'create').length;
    s.clock.jump(3_600_000);
    await (await control(s, reconciler)).ran(2);
    expect(s.proxy.requests(({ verb }) => verb === 'patch' || verb === 'create')).toHaveLength(written);
  });

  test('a flush midway is stored at once, and later changes are stored though the run throws', async () => {
    const s = await scene();
    await s.create();
    let midway;
    async function reconcile({ object, flush }) {
      object.status = { count: 1 };
      await flush();
      midway = (await s.get()).status;
      object.status.count = 2;
      throw new Error('no');
    }
    await (await control(s, { reconcile })).ran(1);
    expect([midway, (await s.get()).status]).toEqual([{ count: 1 }, { count: 2 }]);
  });

  test('when the run and the write both fail, both are reported, and an Event stands in for the condition', async () => {
    const s = await scene();
    await s.create();
    s.proxy.inject(PATCH_STATUS, { status: 403 }, 2);
    const { ran } = await control(s, { status, reconcile: () => Promise.reject(new Error('out of parts')) });
    await ran(1);
    await s.clock.advance(6);
    await ran(2);
    expect(s.errors()[0].error).toBe('out of parts; the fault proxy answered 403');
    expect(await s.events()).toMatchObject([{ type: 'Warning', message: 'out of parts', count: 1 }]);
  });

  test("after a conflict only our changes are applied again, and others' conditions stay untouched", async () => {
    const s = await scene();
    await s.create();
    s.proxy.inject(PATCH_STATUS, () =>
      s.patchStatus('a', { count: 7, conditions: [foreign('Other'), foreign('Ready')] }),
    );
    await (await control(s, { status, reconcile() {} })).settled();
    expect(s.proxy.writes().map((request) => request.status)).toEqual([409, 200]);
    expect((await s.get()).status.count).toBe(7);
    expect(await condition(s, 'Other')).toEqual(foreign('Other'));
    expect(await condition(s, 'Ready')).toMatchObject({ reason: 'Ready' });
  });

  test('an object that keeps changing gets five attempts', async () => {
    const s = await scene();
    const object = await s.create();
    let size = 0;
    s.proxy.inject(PATCH, () => s.patch('a', { spec: { size: ++size } }), Infinity);
    const editing = edit(s.client, { kind: Widget, object }, ({ spec }) => (spec.id = 'x'));
    await expect(editing).rejects.toMatchObject({ reason: 'Conflict' });
    expect(s.writes()).toHaveLength(5);
  });

  test("a user's edit of the same spec field is never overwritten", async () => {
    const s = await scene();
    const object = await s.create();
    await s.patch('a', { spec: { id: 'theirs' } });
    const editing = edit(s.client, { kind: Widget, object }, ({ spec }) => (spec.id = 'ours'));
    await expect(editing).rejects.toThrow('spec.id was edited in the meantime');
    expect((await s.get()).spec.id).toBe('theirs');
  });

  test.each(['spec', 'status'])('the %s of a recreated namesake is never written to', async (part) => {
    const s = await scene();
    const object = await s.create();
    await s.remove();
    const namesake = await s.create();
    const change = (widget) => (widget[part] = part === 'spec' ? { size: 1 } : { count: 1 });
    expect(await edit(s.client, { kind: Widget, object }, change)).toBe(false);
    expect(await s.get()).toEqual(namesake);
  });

  test('a child whose create lost its reply is confirmed by a live read, and not made twice', async () => {
    const s = await scene();
    await s.create();
    s.proxy.inject({ verb: 'create', resource: 'secrets' }, 'lose-reply');
    async function reconcile({ object, client }) {
      const metadata = { ...s.ref(), ownerReferences: [controllerReference(object)] };
      const child = await client.create(Secret, { metadata }).catch((error) => {
        if (!isAlreadyExists(error)) throw error;
        return client.get(Secret, metadata);
      });
      expect(isOwnedBy(child, object)).toBe(true);
    }
    const { count } = await control(s, { reconcile });
    await eventually(async () => (await count('error')) === 1);
    await s.clock.advance(6);
    await eventually(async () => (await count('success')) === 1);
    expect(s.proxy.requests({ resource: 'secrets' }).map((request) => request.status)).toEqual([201, 409, 200]);
  });
});

describe('conditions', () => {
  test('the transition time moves only with the status, in both shapes', async () => {
    const s = await scene();
    await s.create();
    const script = [new Waiting('First', 'one'), new Waiting('Second', 'x'.repeat(40_000)), undefined];
    const lists = [standardConditions(), legacyConditions('status.old.conditions')];
    const { controller, ran } = await control(s, {
      status: { ...status, lists },
      reconcile: () => (script[0] ? Promise.reject(script.shift()) : undefined),
    });
    const again = (total) => (s.clock.jump(61_500), controller.enqueue(s.ref()), ran(total));
    await ran(1);
    await again(2);
    const waiting = { type: 'Ready', status: 'False', reason: 'Second', lastTransitionTime: '2030-01-01T00:00:00Z' };
    const { conditions, old } = (await s.get()).status;
    expect(conditions[0]).toEqual({ ...waiting, observedGeneration: 1, message: `${'x'.repeat(32_765)}...` });
    expect(old.conditions[0]).toEqual({ ...waiting, severity: 'Info', message: `${'x'.repeat(10_237)}...` });
    await again(3);
    const done = { type: 'Ready', status: 'True', lastTransitionTime: '2030-01-01T00:02:03Z' };
    expect((await s.get()).status.old.conditions[0]).toEqual(done);
    expect(await condition(s, 'Ready')).toMatchObject(done);
  });

  test.each([
    ['a type that the controller does not own', ['Other'], 'not among those that the controller declares'],
    ['a reason that is not CamelCase', ['Ready', 'not ready'], 'is not CamelCase'],
  ])('%s is refused', async (_, args, message) => {
    const s = await scene();
    await s.create();
    await (await control(s, { status, reconcile: ({ conditions }) => conditions.setTrue(...args) })).ran(1);
    expect((await condition(s, 'Ready')).message).toContain(message);
  });
});

describe('finalizers', () => {
  const finalizers = async (s) => (await s.get()).metadata.finalizers;

  test('the finalizer is stored before the first step, in the same run', async () => {
    const s = await scene();
    await s.create();
    const found = [];
    const reconcile = async () => void found.push(await finalizers(s));
    await (await control(s, { finalizer: { name: OURS, cleanup() {} }, reconcile })).ran(1);
    expect(found).toEqual([[OURS]]);
  });

  test('an object whose deletion has just begun gets no finalizer, no step and no cleanup', async () => {
    const s = await scene();
    await s.create('a', {}, { finalizers: [THEIRS] });
    s.proxy.inject(PATCH, () => s.remove());
    const calls = [];
    const finalizer = { name: OURS, cleanup: () => void calls.push('cleanup') };
    await (await control(s, { finalizer, reconcile: () => void calls.push('reconcile') })).ran(2);
    expect([calls, await finalizers(s), s.errors()]).toEqual([[], [THEIRS], []]);
  });

  test("racing writers leave our finalizer once, and keep others'", async () => {
    const s = await scene();
    await s.create();
    s.proxy.inject(PATCH, () => s.patch('a', { metadata: { finalizers: [THEIRS, OURS] } }));
    await (await control(s, { status, finalizer: { name: OURS, cleanup() {} }, reconcile() {} })).settled();
    expect(await finalizers(s)).toEqual([THEIRS, OURS]);
    const before = s.writes().length;
    s.proxy.inject(PATCH, () => s.patch('a', { metadata: { labels: { a: 'b' } } }));
    await s.remove();
    await eventually(async () => expect(await finalizers(s)).toEqual([THEIRS]));
    expect(s.writes().slice(before)).toEqual(['patch widgets/status', 'patch widgets', 'patch widgets']);
  });

  test('the finalizer stays until the cleanup has finished', async () => {
    const s = await scene();
    await s.create('a', {}, { finalizers: [OURS] });
    await s.remove();
    const script = [() => Promise.reject(new Error('busy')), () => ({ requeueAfterMs: 5 }), () => {}];
    const { ran } = await control(s, {
      status,
      finalizer: { name: OURS, cleanup: () => script.shift()() },
      reconcile() {},
    });
    for (const runs of [1, 2]) {
      await ran(runs);
      expect(await finalizers(s)).toEqual([OURS]);
      expect(await condition(s, 'Deleting')).toMatchObject({ status: 'True' });
      await s.clock.advance(6);
    }
    await s.gone();
    expect(s.errors()).toHaveLength(1);
  });

  test('an object that goes during its cleanup is no error', async () => {
    const s = await scene();
    await s.create('a', {}, { finalizers: [OURS] });
    await s.remove();
    const cleanup = async () => void (await s.patch('a', { metadata: { finalizers: null } }));
    const { count } = await control(s, { status, finalizer: { name: OURS, cleanup }, reconcile() {} });
    await eventually(async () => (await count('success')) === 2);
    expect(s.proxy.writes().map((request) => request.status)).toEqual([404]);
    expect(s.errors()).toEqual([]);
  });

  test('a paused object is not cleaned up until the pause ends', async () => {
    const s = await scene();
    await s.create('a', {}, { finalizers: [OURS], annotations: { [PAUSED_ANNOTATION]: 'false' } });
    await s.remove();
    let cleanups = 0;
    const finalizer = { name: OURS, cleanup: () => void cleanups++ };
    const paused = (widget) => pauseReason(widget, undefined);
    await (await control(s, { status, paused, finalizer, reconcile() {} })).ran(1);
    expect([cleanups, (await condition(s, 'Paused')).status]).toEqual([0, 'True']);
    await admin.patch(Widget, s.ref(), { metadata: { annotations: null } });
    await s.gone();
    expect(cleanups).toBe(1);
  });
});
