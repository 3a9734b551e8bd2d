import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import protobuf from 'protobufjs';
import { withinLimit } from '../tofu/state.ts';
import { decode } from './decode.ts';
import { runEventSchema } from './messages.ts';

const source = readFileSync(new URL('runner.proto', import.meta.url), 'utf8');
const type = protobuf.parse(source).root.resolveAll().lookupType('RunEvent');
const received = (result) => runEventSchema.parse(decode(type, type.encode({ result }).finish())).result;

test('the largest inventory that a runner makes is read', () => {
  const inventory = withinLimit(Array(50_000).fill({ n: 'a', t: 'b', id: 'c' }));
  const result = received({ jsonBytes: 1, published: { inventory, outputs: { a: 'b' } } });
  expect(result).toMatchObject({ jsonBytes: 1, published: { outputs: { a: 'b' } } });
  expect(result.published.inventory).toHaveLength(inventory.length);
});

test.each([
  ['entries', { published: { inventory: Array(200_000).fill({}) } }],
  ['texts', { prepared: { undeclared: Array(200_000).fill('') } }],
])('a message with too many %s is refused', (_, result) => {
  expect(() => void received(result)).toThrow('limit of 200000 values');
});

test('of the lists that give an Event for each item, only the start is kept', () => {
  const { warnings, brokenLocks } = received({ warnings: Array(1000).fill('a'), brokenLocks: Array(1000).fill('b') });
  expect([warnings.length, brokenLocks.length]).toEqual([100, 100]);
});
