import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ownershipOf, ownerTags, tagPatch } from './tags.ts';

const owner = { cluster: 'demo', namespace: 'a', mark: 'mine' };
const tags = fc.dictionary(fc.constantFrom('a', 'b', 'c', ...Object.keys(ownerTags(owner))), fc.constantFrom('1', '2'));

test('at most two patches apply any edit, and touch neither foreign tags nor those of ownership', () => {
  const property = fc.property(tags, tags, (applied, wanted) => {
    const live = { ...applied, foreign: 'kept', ...ownerTags(owner) };
    for (let patches = 0; patches < 2; patches++) {
      const patch = tagPatch(live, { wanted, applied }, false);
      if (patch?.operation === 'Merge') Object.assign(live, patch.tags);
      else for (const key of Object.keys(patch?.tags ?? {})) delete live[key];
    }
    expect(live).toEqual({ ...wanted, foreign: 'kept', ...ownerTags(owner) });
    expect(tagPatch(live, { wanted, applied }, true)).toBeUndefined();
  });
  fc.assert(property, { seed: 1 });
});

const fromGo = { 'SIGS.k8s.io_cluster-api-provider-azure_cluster_demo': 'owned' };
const unmarked = { ...fromGo, 'sigs.k8s.io_cluster-api-provider-azure_namespace': 'a' };
const [inherited, legacy] = [{ acceptsUnmarked: true }, { acceptsUnmarked: true, acceptsLegacyTags: true }];

test.each([
  ['its own mark', ownerTags(owner), {}, 'ours'],
  ['another mark', ownerTags({ ...owner, mark: 'theirs' }), legacy, 'foreign'],
  ['another mark, while it adopts', ownerTags({ ...owner, mark: 'theirs' }), { adopting: true }, 'ours'],
  ['no mark, for a new object', unmarked, {}, 'foreign'],
  ['no mark, for an inherited one', unmarked, inherited, 'ours'],
  ['no mark, from another namespace', unmarked, { ...legacy, namespace: 'b' }, 'foreign'],
  ["the Go provider's tags, for a cluster that never had them", fromGo, inherited, 'foreign'],
  ["the Go provider's tags, for its cluster", fromGo, legacy, 'ours'],
  [
    "another cluster's tags, even while it adopts",
    ownerTags({ ...owner, cluster: 'other' }),
    { adopting: true },
    'unmanaged',
  ],
])('a resource with %s', (_, found, history, expected) =>
  expect(ownershipOf(found, { ...owner, ...history })).toBe(expected),
);
