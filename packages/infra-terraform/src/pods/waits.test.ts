import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { ManualClock } from '@pentad/shared-runtime/testing';
import { abortable } from '@pentad/shared-runtime/time';
import { Waits } from './waits.ts';

function scene(applies, plans = 0) {
  const clock = new ManualClock();
  const waits = new Waits({ applies, plans });
  const begin = ({ namespace = 'a', obstacle, spec = {} } = {}) => {
    const [edit, pod] = [new AbortController(), Promise.withResolvers()];
    const state = { hasWorker: true, told: [], edit, pod };
    const withoutWorker = (wait) => {
      state.hasWorker = false;
      return wait().finally(() => (state.hasWorker = true));
    };
    const waiter = {
      untilEdited: () => ({ signal: edit.signal, [Symbol.dispose]: () => undefined }),
      onDelay: async (message) => void state.told.push(message),
    };
    state.outcome = waits
      .wait({ object: { metadata: { namespace }, spec }, clock, withoutWorker }, waiter, {
        until: (signal) => abortable(pod.promise, signal),
        timeoutMs: 61_000,
        timedOut: () => new Error('too long'),
        obstacle: () => obstacle,
      })
      .catch((error) => error.message);
    return state;
  };
  const pass = async (seconds) => {
    for (let second = 0; second < seconds; second++) {
      await clock.advance(1000);
      await turn();
    }
  };
  return { waits, begin, pass };
}

test('a wait lends its worker after the first look, says what holds it up, and takes that back', async () => {
  const { begin, pass } = scene(1);
  const wait = begin({ obstacle: 'no node' });
  await pass(2);
  expect(wait).toMatchObject({ hasWorker: true, told: [] });
  await pass(1);
  expect(wait).toMatchObject({ hasWorker: false, told: ['no node'] });
  wait.pod.resolve('running');
  expect(await wait.outcome).toBe('running');
  expect(wait).toMatchObject({ hasWorker: true, told: ['no node', undefined] });
});

test('a wait ends at its cap, and at an edit', async () => {
  const { begin, pass } = scene(2);
  const [capped, edited] = [begin(), begin()];
  await pass(4);
  edited.edit.abort(new Error('edited'));
  expect(await edited.outcome).toBe('edited');
  await pass(57);
  expect(await capped.outcome).toBe('too long');
});

test('slow Pods keep no worker, and postpone other objects until one of them starts', async () => {
  const { waits, begin, pass } = scene(2);
  const [woken, other] = [[], { metadata: { namespace: 'b', name: 'other' }, spec: {} }];
  waits.watch((ref) => woken.push(ref));
  const slow = [begin(), begin(), begin()];
  expect(waits.postpones(other)).toBe(false);
  await pass(3);
  expect(slow.map(({ hasWorker }) => hasWorker)).toEqual([false, false, false]);
  expect(waits.postpones(other)).toBe(true);
  slow[0].pod.resolve();
  await slow[0].outcome;
  expect(woken).toEqual([]);
  slow[1].pod.resolve();
  await slow[1].outcome;
  expect({ woken, isPostponed: waits.postpones(other) }).toEqual({ woken: [other.metadata], isPostponed: false });
});

test("pull requests' slow Pods postpone no apply, nor the other way round", async () => {
  for (const planOnly of [true, false]) {
    const { waits, begin, pass } = scene(1, 1);
    const postpones = (spec) => waits.postpones({ metadata: { namespace: 'a', name: 'other' }, spec });
    for (let count = 0; count < 3; count++) begin({ spec: { planOnly } });
    await pass(3);
    expect({ alike: postpones({ planOnly }), other: postpones({ planOnly: !planOnly }) }).toEqual({
      alike: true,
      other: false,
    });
  }
});

test('a Pod that stays slow counts as held up, which limits only its own namespace', async () => {
  const { waits, begin, pass } = scene(1);
  const [woken, other] = [[], { metadata: { namespace: 'b', name: 'other' }, spec: {} }];
  const roomIn = (namespace) => () => waits.requireRoom({ metadata: { namespace } });
  waits.watch((ref) => woken.push(ref));
  const first = begin();
  await pass(27);
  expect(waits.postpones(other)).toBe(true);
  expect(roomIn('a')).not.toThrow();
  await pass(3);
  expect(woken).toEqual([other.metadata]);
  expect(roomIn('a')).toThrow('1 runner Pods in this namespace are held up');
  expect(roomIn('b')).not.toThrow();
  first.pod.resolve();
  await first.outcome;
  expect(roomIn('a')).not.toThrow();
});
