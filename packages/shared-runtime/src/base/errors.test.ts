import { expect, test } from '@jest/globals';
import * as z from 'zod';
import { parseWith } from './errors.ts';

test('outside data is checked up to its first fault, and that is named', () => {
  const schema = z.object({ items: z.array(z.object({ id: z.string(), name: z.string() })) });
  const items = [{ id: 'a', name: 'a' }, ...Array(1000).fill({})];
  expect(() => parseWith(schema, { items }, 'the reply')).toThrow(/^the reply is not valid: items\[1\]\.id: [^;]+$/);
});

test.each([
  [z.array(z.string().min(1)), Array(1000).fill('')],
  [z.record(z.string(), z.string()), { ...Array(1000).fill(0) }],
])('of the faults that do not stop a check, only the first are described: %#', (schema, value) => {
  expect(() => parseWith(schema, value, 'the reply')).toThrow(/^([^;]+; ){20}and 980 more$/);
});
