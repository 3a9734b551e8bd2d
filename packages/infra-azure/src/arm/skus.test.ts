import { expect, test } from '@jest/globals';
import { readSkus } from './skus.ts';

const read = (page) => readSkus.run({ text: JSON.stringify(page), location: 'westeurope' });

test("a list of a region's sizes is refused past its limit on values", () => {
  expect(read({ value: [], other: Array(2 ** 20 - 10).fill(1) }).sizes).toEqual([]);
  expect(() => read({ value: [], other: Array(2 ** 20).fill(1) })).toThrow('limit of 1048576 values');
});

test('a reply without a list is not taken for a region without sizes', () => {
  expect(() => read({ message: 'from a proxy' })).toThrow('not one of Azure Resource Manager');
});
