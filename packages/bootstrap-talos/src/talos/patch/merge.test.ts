import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { by, flag, int, text } from '../schema/common.ts';
import { keyed, map, object, replaced } from '../schema/types.ts';
import { mergeObjects } from './merge.ts';

const type = object({
  enabled: flag,
  labels: map(text),
  names: [text],
  subnets: replaced([text]),
  links: keyed(by('id'), { id: int, name: text }),
});
const word = fc.constantFrom('', 'a', 'b');
const link = fc.record({ id: fc.integer({ min: 1, max: 4 }), name: word });
const value = fc.record(
  {
    enabled: fc.boolean(),
    labels: fc.dictionary(word, word),
    names: fc.array(word),
    subnets: fc.array(word),
    links: fc.uniqueArray(link, { selector: ({ id }) => id }),
  },
  { requiredKeys: [] },
);
const merge = (base, patch) => mergeObjects({ base, patch }, type, []);
const forAll = (check) => fc.assert(fc.property(value, value, value, check), { seed: 1, numRuns: 200 });

it('gives the other side when one is empty', () => {
  forAll((a) => void expect([merge(a, {}), merge({}, a)]).toEqual([a, a]));
});

it('changes neither side', () => {
  forAll((a, b) => {
    const before = JSON.stringify([a, b]);
    merge(a, b);
    expect(JSON.stringify([a, b])).toBe(before);
  });
});

it('gives the same for two patches in turn as for their merge', () => {
  forAll((a, b, c) => void expect(merge(merge(a, b), c)).toEqual(merge(a, merge(b, c))));
});

it('changes only appending lists when a patch is repeated', () => {
  forAll((a, b) => {
    const once = merge(a, b);
    expect(merge(once, b)).toEqual({ ...once, names: b.names ? [...once.names, ...b.names] : once.names });
  });
});
