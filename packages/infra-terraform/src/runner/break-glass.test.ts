import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { eventually, ManualClock, scratchDirectory } from '@pentad/sandbox';
import { breakGlass } from './break-glass.ts';

test('a session that nobody ends lasts 8 hours', async () => {
  await using scratch = scratchDirectory();
  const clock = new ManualClock();
  let hasEnded = false;
  const session = breakGlass(scratch.path, clock, new AbortController().signal).then(() => (hasEnded = true));
  const pass = async (ms) => {
    await eventually(() => clock.pendingMs.length > 0);
    await clock.advance(ms);
  };
  await pass(8 * 3_600_000 - 1000);
  await pass(500);
  expect(hasEnded).toBe(false);
  await pass(500);
  await session;
  expect(readdirSync(scratch.path)).toEqual([]);
});
