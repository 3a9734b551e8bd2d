import { expect, test } from '@jest/globals';
import { poolGoal } from './goal.ts';

test('a list of more IDs than a MachinePool can hold is refused, and the last good one stays', async () => {
  const object = { spec: {} };
  const goal = poolGoal({ object }, { metadata: { name: 'pool' }, spec: { clusterName: 'c' } });
  const publish = (length) => goal.publish({ provider_id_list: Array.from({ length }, (_, at) => `id-${at}`) });
  await publish(10_000);
  await expect(publish(10_001)).rejects.toMatchObject({
    reason: 'OutputsInvalid',
    message: expect.stringContaining('10000'),
  });
  expect(object.spec.providerIDList).toHaveLength(10_000);
});
