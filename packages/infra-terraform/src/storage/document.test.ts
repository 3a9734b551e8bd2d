import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { labelValue } from '../api/labels.ts';
import { slice } from './document.ts';

test('text is cut between characters, into chunks within the size', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 4, max: 9 }), (text, size) => {
    const chunks = slice(Buffer.from(text), true, size);
    expect(chunks.map(String).join('')).toBe(text);
    expect(chunks.filter(({ length }) => length > size)).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test('a long name becomes its first 46 characters and 16 of its hash', () => {
  expect(labelValue('a'.repeat(63))).toBe('a'.repeat(63));
  expect(labelValue('a'.repeat(64))).toBe(`${'a'.repeat(46)}-ffe054fe7ae0cb6d`);
});
