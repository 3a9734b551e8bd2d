import { expect, test } from '@jest/globals';
import { systemClock } from '@pentad/shared-runtime/time';
import { Lanes } from './lanes.ts';
import { Ledger } from './ledger.ts';
import { Memory } from './memory.ts';
import { Pass } from './pass.ts';

test('a preview announces each write in order, and sends none', async () => {
  const stored = { same: { size: 1 }, changed: { size: 2 } };
  const refuse = () => Promise.reject(new Error('written'));
  const type = { noun: 'thing', get: async ({ name }) => stored[name], put: refuse, delete: refuse };
  const thing = (name, needs = []) => ({
    type,
    id: `/${name}`,
    needs,
    owns: () => true,
    create: () => ({ size: 1 }),
    update: ({ size }) => (size === 1 ? undefined : { size: 1 }),
  });
  const object = { metadata: { name: 'any' } };
  const writes = [];
  const announce = ({ action, target }) => writes.push(`${action} ${target}`);
  const pass = new Pass({
    run: {
      object,
      clock: systemClock,
      signal: new AbortController().signal,
      ownership: { requireConfirmed() {} },
      announce,
    },
    arm: {},
    owner: {},
    ledger: new Ledger(object),
    memory: new Memory(),
    lanes: new Lanes(systemClock),
  });
  const built = await pass.build([thing('changed', ['/new']), thing('new'), thing('same')], {
    wanted: {},
    applied: {},
  });
  const removed = await pass.remove([thing('same')]);
  expect(writes).toEqual(['create thing new', 'update thing changed', 'delete thing same']);
  expect([...built.values(), ...removed.values()].filter(({ is }) => is !== 'done')).toEqual([]);
});
