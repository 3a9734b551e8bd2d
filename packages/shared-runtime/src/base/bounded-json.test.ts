import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { requireBoundedJson } from './bounded-json.ts';

test('whatever its strings hold, a list counts as one value for each item', () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\,[]{}a') });
  const property = fc.property(fc.array(text, { minLength: 1 }), (items) => {
    const check = (maxValues) => () => requireBoundedJson(JSON.stringify(items), { subject: 'it', maxValues });
    expect(check(items.length)).not.toThrow();
    expect(check(items.length - 1)).toThrow(`limit of ${items.length - 1} values`);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
