import { afterEach, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { systemClock } from './clock.ts';
import { formatDuration, parseDuration } from './duration.ts';

afterEach(() => void jest.useRealTimers());

test.each([
  ['0', 0],
  ['500ms', 500],
  ['1h30m', 5_400_000],
  ['1m1ms', 60_001],
  ['+.5s', 500],
  ['-1.5h', -5_400_000],
  ['2000µs', 2],
])('the duration %s is %d ms', (text, expected) => {
  expect(parseDuration(text)).toBe(expected);
});

test.each(['', '10', '1d', '1 m', '1M', 's', '1e3s', '1,5s', '1m\n', '9999999h'])(
  '%j is no duration, as in Go',
  (text) => {
    expect(() => parseDuration(text)).toThrow(`"${text}" is `);
  },
);

test('any duration reads back as it was written', () => {
  const property = fc.property(fc.integer(), (durationMs) => {
    expect(parseDuration(formatDuration(durationMs))).toBeCloseTo(durationMs, 3);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a delay of sixty days neither fires at once nor is lost', () => {
  jest.useFakeTimers();
  const delayMs = 60 * 86_400_000;
  let fired = 0;
  systemClock.after(delayMs, () => fired++);
  jest.advanceTimersByTime(delayMs - 1);
  expect(fired).toBe(0);
  jest.advanceTimersByTime(1);
  expect(fired).toBe(1);
});

test('a change of the wall clock does not move the clock that schedules', () => {
  jest.useFakeTimers();
  const before = systemClock.now();
  jest.setSystemTime(new Date('2001-01-01T00:00:00Z'));
  expect([systemClock.now(), systemClock.date().getUTCFullYear()]).toEqual([before, 2001]);
});
