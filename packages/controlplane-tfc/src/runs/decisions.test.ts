import { describe, expect, test } from '@jest/globals';
import { markerIn, messageFor } from './message.ts';
import { nextAction } from './next-action.ts';
import { recordFrom, standingOf } from './standing.ts';
import { easedPollMs, withoutFutureTimes } from './timing.ts';

const now = new Date('2030-01-01T00:10:00Z');
const timing = { pollMs: 1000, retryMs: 30_000 };
const me = { operation: 'Reconcile', noun: 'Control Plane', name: 'prod', namespace: 'a', attempt: 1, inputsHash: 'h' };
const ours = (changes) => messageFor({ ...me, mark: 'mine', ...changes });
const THEIRS = ours({ mark: 'theirs' });
const GO = 'Kubernetes Cluster API: Reconcile Control Plane "prod"';
const released = (namespace) => `${GO} (namespace ${namespace}, uid 1-2, attempt 1, inputs h)`;
const run = (message, status = 'applied', more) => ({ id: 'run', message, status, configurationId: 'cv', ...more });

test('a message gives back its marker, and leaves out a version that is not a plain word', () => {
  const marker = { ...me, mark: 'mine', kubernetesVersion: 'v1.34.2-gke.1', isGuarded: true };
  expect(markerIn(messageFor(marker))).toEqual(marker);
  expect(markerIn(ours({ kubernetesVersion: '1, guarded' }))).toMatchObject({ inputsHash: 'h', isGuarded: false });
});

describe('whose a workspace is', () => {
  const [inherited, empty] = [{ inherited: true }, { isEmpty: true }];
  const byHand = (status, more) => run('by hand', status, { configurationId: 'other', ...more });
  test.each([
    ['unused', [], empty, 'free'],
    ['built by hand', [byHand()], {}, 'taken'],
    ['given a state by hand', [], {}, 'taken'],
    ['built by hand, and the object is inherited', [byHand()], inherited, 'taken'],
    ['being built by hand', [byHand('applying')], empty, 'taken'],
    ['emptied by hand', [byHand()], empty, 'free'],
    ['ours', [run(ours())], {}, 'own'],
    ["a namesake's", [run(THEIRS)], {}, 'taken'],
    ["a namesake's, and the object is inherited", [run(THEIRS), run(GO)], inherited, 'taken'],
    ['adopted from us', [run(THEIRS), run(ours())], {}, 'taken'],
    ['nearly adopted from us', [run(THEIRS, 'discarded'), run(ours())], {}, 'own'],
    ['emptied by its last owner', [run(THEIRS, 'applied', { isDestroy: true })], empty, 'free'],
    ['raced for and lost', [run(ours(), 'pending'), run(THEIRS, 'planning')], empty, 'taken'],
    ['raced for and won', [run(THEIRS, 'pending'), run(ours(), 'planning')], empty, 'own'],
    ['ours, and run again by a person', [run('again'), run(ours())], {}, 'own'],
    ['turned down, and run again by a person', [run('again'), run(ours(), 'discarded')], {}, 'own'],
    ['ours, and only planned by hand', [byHand('applied', { isReadOnly: true }), run(ours())], {}, 'own'],
    ['built by hand after our failure', [byHand(), run(ours(), 'errored')], {}, 'taken'],
    ["the Go provider's", [run(GO)], inherited, 'own'],
    ["the Go provider's, for a new namesake", [run(GO)], {}, 'taken'],
    ["the Go provider's, for a copy", [run(GO)], { ...inherited, disputedRunIds: ['run'] }, 'taken'],
    ["the last release's", [run(released('a'))], { ...inherited, disputedRunIds: ['run'] }, 'own'],
    ["the last release's, in another namespace", [run(released('b'))], inherited, 'taken'],
    ["the last release's, for a new namesake", [run(released('a'))], {}, 'taken'],
  ])('%s', (_, runs, { isEmpty = false, ...traits }, type) => {
    const claimant = { ...me, mark: 'mine', inherited: false, record: {}, disputedRunIds: [], ...traits };
    expect(standingOf(claimant, runs, isEmpty).type).toBe(type);
  });
});

test("the workspace's later history replaces the record, and its earlier history does not", () => {
  const stored = { workspaceID: 'ws', runID: 'old', attempt: 2 };
  const from = (attempt, more) =>
    recordFrom(run(ours({ attempt }), 'applied', { createdAt: 0, ...more }), stored, 'ws');
  expect(from(2)).toBeUndefined();
  expect(from(3)).toMatchObject({ runID: 'run', attempt: 3, needsApproval: true, destroyed: undefined });
  expect(from(3, { isDestroy: true })).toMatchObject({ operation: 'Destroy', destroyed: true });
});

describe('the next action', () => {
  const ended = (runStatus, more) => ({
    record: {
      runID: 'run',
      operation: 'Reconcile',
      inputsHash: 'h',
      runFinishedAt: '2030-01-01T00:09:20Z',
      runStatus,
      ...more,
    },
  });
  const open = (traits, more) => ({
    ...ended('planned', more),
    open: run(ours(), 'planned', { mayApply: true, ...traits }),
  });
  const guarded = { message: ours({ isGuarded: true }), isConfirmable: true };
  const destroy = { wanted: { operation: 'Destroy', inputsHash: 'none' } };
  const start = (operation, approval, failures) => ({ type: 'start', operation, approval, failures });
  test.each([
    ['new', {}, start('Reconcile', 'automatic')],
    ['new, by hand', { autoApply: false, guard: {} }, start('Reconcile', 'person')],
    ['new, with a guard', { guard: {} }, start('Reconcile', 'guarded')],
    ['older than its workspace', { record: { needsApproval: true } }, start('Reconcile', 'person')],
    [
      'a refresh that was never sent',
      ended(undefined, { runID: undefined, operation: 'Refresh' }),
      start('Refresh', 'automatic'),
    ],
    ['running', open(), { type: 'follow' }],
    ['waiting for a person', open({ isConfirmable: true }), { type: 'follow' }],
    ['waiting for the guard', open(guarded), { type: 'review', confirm: true }],
    ['guarded, but autoApply was turned off', { ...open(guarded), autoApply: false }, { type: 'follow' }],
    ['guarded, but the token may not apply', open({ ...guarded, mayApply: false }), { type: 'follow' }],
    ['protected', { ...open({ isConfirmable: true }), isProtected: true }, { type: 'review', confirm: false }],
    ['overtaken while waiting', open({ isDiscardable: true }, { inputsHash: 'old' }), { type: 'discard' }],
    ['overtaken while applying', open({}, { inputsHash: 'old' }), { type: 'follow' }],
    ['applied', ended('applied'), { type: 'rest' }],
    ['without changes', { ...ended('planned_and_finished'), refreshMs: 60_000 }, { type: 'rest', refreshInMs: 20_000 }],
    ['due a refresh', { ...ended('applied'), refreshMs: 1000, autoApply: false }, start('Refresh', 'automatic')],
    ['failed once', ended('errored'), start('Reconcile', 'automatic', 1)],
    ['failed twice', ended('errored', { failures: 1 }), { type: 'backOff', retryInMs: 20_000 }],
    ['failed often', ended('errored', { failures: 99 }), { type: 'backOff', retryInMs: 1_760_000 }],
    ['turned down', ended('discarded'), { type: 'backOff', retryInMs: Infinity }],
    ['still protected', { ...ended('discarded', { refusedPlan: 'x' }), isProtected: true }, { type: 'backOff' }],
    ['protected no more', ended('discarded', { refusedPlan: 'x' }), start('Reconcile', 'automatic')],
    ['deleted', { ...ended('applied'), ...destroy, guard: {} }, start('Destroy', 'guarded')],
    [
      'a destroy turned down',
      { ...ended('discarded', { operation: 'Destroy' }), ...destroy },
      start('Destroy', 'automatic', 1),
    ],
    ['destroyed', { ...ended('applied', { operation: 'Destroy' }), ...destroy }, { type: 'rest' }],
  ])('%s', (_, situation, action) => {
    const usual = { record: {}, wanted: { operation: 'Reconcile', inputsHash: 'h' }, autoApply: true, timing, now };
    expect(nextAction({ ...usual, ...situation })).toMatchObject(action);
  });
});

test('polling eases with age, and a time from a clock that was ahead becomes now', () => {
  expect([0, 50_000, Infinity].map((age) => easedPollMs(age, timing, 250))).toEqual([250, 5000, 15_000]);
  const record = { runStartedAt: '2030-01-01T00:00:00Z', runFinishedAt: '2030-01-01T08:00:00Z' };
  expect(withoutFutureTimes(record, now)).toEqual({ runFinishedAt: '2030-01-01T00:10:00Z' });
});
