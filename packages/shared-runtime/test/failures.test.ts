import { expect, test } from '@jest/globals';
import { conflict } from '../src/client/api-error.ts';
import { findCondition } from '../src/conditions/condition.ts';
import { Failure, Stalled, Waiting } from '../src/controller/errors.ts';
import { control, eventually, metric, scene } from './harness.ts';

const status = { owned: ['Ready'] };
const ready = async (s, name?) => findCondition((await s.get(name)).status?.conditions, 'Ready');
const fail = (error) => () => {
  throw error;
};
const ERRORS = 'controller_runtime_reconcile_errors_total';

test.concurrent('a failure with its own retry time is counted, logged and shown', async () => {
  const s = await scene();
  await s.create();
  const reconcile = fail(new Failure('PlanFailed', 'no plan', { retryAfterMs: 3_600_000 }));
  await (await control(s, { status, reconcile })).ran(1);
  expect(s.clock.pendingMs).toEqual([3_600_000]);
  expect(await metric(s.metrics, ERRORS)).toBe(1);
  expect(s.errors()).toMatchObject([{ reason: 'PlanFailed' }]);
  expect(await s.events()).toMatchObject([{ type: 'Warning', reason: 'PlanFailed' }]);
});

test.concurrent.each([Infinity, NaN])('a requeue after %p is never due', async (requeueAfterMs) => {
  const s = await scene();
  await s.create();
  await (await control(s, { reconcile: () => ({ requeueAfterMs }) })).ran(1);
  expect(s.clock.pendingMs).toEqual([]);
});

test.concurrent(
  'a conflict that lasts is reported, and the first failure after conflicts waits the least',
  async () => {
    const s = await scene();
    await s.create();
    const { ran } = await control(s, { status, reconcile: fail(conflict('it keeps changing')) });
    for (let run = 1; run <= 10; run++) {
      await ran(run);
      expect(await metric(s.metrics, ERRORS)).toBe(0);
      await s.clock.advance(s.clock.pendingMs[0]);
    }
    await ran(11);
    expect(await ready(s)).toMatchObject({ status: 'False', reason: 'Conflict', message: 'it keeps changing' });
    expect(await metric(s.metrics, ERRORS)).toBe(1);
    expect(s.clock.pendingMs[0]).toBeLessThan(6);
  },
);

test.concurrent("conflicts do not lengthen the next failure's wait", async () => {
  const s = await scene();
  await s.create();
  let error = conflict('it keeps changing');
  const { ran } = await control(s, { status, reconcile: () => Promise.reject(error) });
  for (let run = 1; run <= 6; run++) {
    await ran(run);
    if (run === 6) error = new Error('broken');
    await s.clock.advance(s.clock.pendingMs[0]);
  }
  await ran(7);
  expect(s.clock.pendingMs[0]).toBeLessThan(6);
});

test.concurrent('a Stalled whose cause is a conflict shows at once', async () => {
  const s = await scene();
  await s.create();
  await (
    await control(s, { status, reconcile: fail(new Stalled('Refused', 'no', { cause: conflict('409') })) })
  ).ran(1);
  expect(await ready(s)).toMatchObject({ reason: 'Refused' });
});

test.concurrent.each([
  [
    'too large',
    {
      old: {
        conditions: Array(300).fill({
          type: 'A',
          status: 'True',
          message: 'x'.repeat(9000),
          lastTransitionTime: '2030-01-01T00:00:00Z',
        }),
      },
    },
  ],
  ['invalid', { count: 'many' }],
])('a status that is %s is reported, and only an edit brings the next run forward', async (_, written) => {
  const s = await scene();
  await s.create();
  let runs = 0;
  function reconcile({ object }) {
    runs++;
    object.status = { ...object.status, ...(object.spec.size ? {} : written) };
    return { requeueAfterMs: 3_600_000 };
  }
  const { ran, controller } = await control(s, { status: { ...status, events: false }, reconcile });
  await ran(1);
  expect(await ready(s)).toMatchObject({ status: 'False', reason: 'StatusNotWritten' });
  expect(await s.events()).toMatchObject([{ type: 'Warning', reason: 'StatusNotWritten' }]);
  controller.enqueue(s.ref());
  await ran(2);
  expect({ runs, pendingMs: s.clock.pendingMs }).toEqual({ runs: 1, pendingMs: [3_600_000] });
  await s.patch('a', { spec: { size: 1 } });
  await eventually(async () => (await ready(s)).status === 'True');
});

test.concurrent('the state of each object is exported, and goes with it', async () => {
  const s = await scene();
  const steps = { broken: fail(new Stalled('Broken', 'no')), waiting: fail(new Waiting('Later', 'soon')) };
  await Promise.all([s.create('broken', { size: 7 }), s.create('waiting'), s.create('paused')]);
  const { settled } = await control(s, {
    status,
    paused: ({ metadata }) => (metadata.name === 'paused' ? 'by name' : undefined),
    finalizer: { name: 'test.example/held', cleanup: (run) => (run.object.spec.size ? undefined : steps.waiting()) },
    gauges: [{ name: 'widget_size', help: 'Its size.', value: ({ spec }) => spec.size }],
    reconcile: ({ object }) => steps[object.metadata.name](),
  });
  const series = async () =>
    (await s.metrics.scrape())
      .split('\n')
      .filter((line) => /^(pentad_object|widget)_/.test(line))
      .map((line) => line.replace(`kind="Widget",namespace="${s.namespace}",`, ''))
      .sort();
  await settled(3);
  expect(await series()).toEqual([
    'pentad_object_condition{name="broken",type="Ready",status="False",reason="Broken"} 1',
    'pentad_object_condition{name="waiting",type="Ready",status="False",reason="Later"} 1',
    'pentad_object_failing{name="broken"} 1',
    'pentad_object_paused{name="paused"} 1',
    'widget_size{name="broken"} 7',
  ]);
  await Promise.all(['broken', 'waiting', 'paused'].map(s.remove));
  await eventually(async () => {
    expect(await series()).toEqual([
      'pentad_object_condition{name="waiting",type="Ready",status="False",reason="Later"} 1',
      expect.stringMatching(/^pentad_object_deleting_seconds{name="waiting"} \d/),
    ]);
  });
});
