import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Turns } from './turns.ts';

test('one namespace cannot take every turn, and a turn is free again however its work or its wait ends', async () => {
  const turns = new Turns({ total: 3, perNamespace: 2 });
  const [begun, each] = [[], {}];
  for (const name of ['a1', 'a2', 'a3', 'b1', 'b2', 'c1']) {
    const [edit, work] = [new AbortController(), Promise.withResolvers()];
    const outcome = turns.run(name[0], edit.signal, () => begun.push(name) && work.promise).catch(String);
    each[name] = { edit, work, outcome };
  }
  await tick();
  expect(begun).toEqual(['a1', 'a2', 'b1']);
  each.b2.edit.abort('edited');
  expect(await each.b2.outcome).toBe('edited');
  each.b1.work.reject('refused');
  await tick();
  expect(begun.slice(3)).toEqual(['c1']);
  each.a1.work.resolve('accepted');
  expect(await each.a1.outcome).toBe('accepted');
  await tick();
  expect(begun.slice(3)).toEqual(['c1', 'a3']);
});
