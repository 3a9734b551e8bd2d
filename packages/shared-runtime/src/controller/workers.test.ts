import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Workers } from './workers.ts';

/** A pool of one, whose run has begun to wait, and whose worker another run has then taken. */
function lent() {
  const workers = new Workers(1, () => undefined);
  const wait = Promise.withResolvers();
  workers.take();
  const waiting = workers.without(() => wait.promise);
  expect(workers.hasRoom).toBe(true);
  workers.take();
  return { workers, wait, waiting };
}

test('a run that has waited goes on with the next free worker, before any other', async () => {
  const { workers, wait, waiting } = lent();
  wait.resolve('result');
  expect(await Promise.race([waiting, turn('still waiting')])).toBe('still waiting');
  workers.release();
  expect({ result: await waiting, hasRoom: workers.hasRoom }).toEqual({ result: 'result', hasRoom: false });
  workers.release();
  expect(workers.hasRoom).toBe(true);
});

test('a wait that fails ends at once, and the count stays right', async () => {
  const { workers, wait, waiting } = lent();
  wait.reject(new Error('edited'));
  await expect(waiting).rejects.toThrow('edited');
  workers.release();
  expect(workers.hasRoom).toBe(false);
  workers.release();
  expect(workers.hasRoom).toBe(true);
});
