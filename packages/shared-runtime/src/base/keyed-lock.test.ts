import { expect, test } from '@jest/globals';
import { KeyedLock } from './keyed-lock.ts';

test('a wait that is given up takes no turn, and lets nobody past the holder', async () => {
  const [lock, given, { signal }] = [new KeyedLock(), new AbortController(), new AbortController()];
  const order = [];
  const endFirst = await lock.acquire('a', signal);
  const second = lock.acquire('a', given.signal);
  const third = lock.acquire('a', signal).then(() => order.push('third begins'));
  given.abort(new Error('edited'));
  await expect(second).rejects.toThrow('edited');
  await new Promise(setImmediate);
  order.push('first ends');
  endFirst();
  await third;
  expect(order).toEqual(['first ends', 'third begins']);
});
