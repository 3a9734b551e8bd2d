import { expect, test } from '@jest/globals';
import { retryDelayMs, timeUntilPassMs } from './schedule.ts';

test('the retry interval is static, or doubles up to its maximum', () => {
  const exponential = { retryStrategy: 'ExponentialBackoff', retryInterval: '10s', maxRetryInterval: '1m' };
  expect([1, 2, 3, 2000].map((failures) => retryDelayMs(exponential, failures))).toEqual([
    20_000, 40_000, 60_000, 60_000,
  ]);
  expect(retryDelayMs({ retryStrategy: 'StaticInterval' }, 5)).toBe(15_000);
});

const observed = { revision: 'r', inputs: 'i', outputs: 'o' };
const awaiting = {
  plan: { pending: 'plan-a' },
  conditions: [{ type: 'Ready', reason: 'TerraformPlannedWithChanges' }],
};
const settled = {
  ...{ observedGeneration: 1, lastAttemptedRevision: 'r', observedInputs: 'i', observedOutputs: 'o' },
  lastSuccessfulReconcileAt: '2025-01-01T00:00:00Z',
  conditions: [{ type: 'Ready', status: 'True' }],
};

test.each([
  ['the rest of the interval', {}, 540_000],
  ['now for a new revision', { lastAttemptedRevision: 'old' }, 0],
  ['now for a changed input', { observedInputs: 'old' }, 0],
  ['now for an edited outputs Secret', { observedOutputs: 'old' }, 0],
  ['now after a pass that was cut short', { conditions: [{ type: 'Ready', status: 'Unknown' }] }, 0],
  ['the retry time after a failure', { nextRetryAt: '2025-01-01T00:01:05Z' }, 5000],
  ['now when a clock that was ahead set the retry', { nextRetryAt: '2025-01-01T09:00:00Z' }, 0],
  ['now when it recorded the last success', { lastSuccessfulReconcileAt: '2025-01-01T08:00:00Z' }, 0],
  ['now after an upgrade', { lastPlannedRevision: 'r' }, 0],
  ['no time at all while a plan awaits approval', awaiting, undefined],
])('the next pass: %s', (_case, status, expected) => {
  const object = { metadata: { generation: 1 }, spec: { interval: '10m' }, status: { ...settled, ...status } };
  expect(timeUntilPassMs(object, observed, new Date('2025-01-01T00:01:00Z'))).toBe(expected);
});
