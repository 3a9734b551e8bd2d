import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ownershipOf, ownerTags, tagPatch } from './tags.ts';

const owner = { cluster: 'demo', namespace: 'a', heir: false };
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

test("tags without a namespace are an heir's alone", () => {
  const old = { 'SIGS.k8s.io_cluster-api-provider-azure_cluster_demo': 'owned' };
  expect([ownershipOf(old, owner), ownershipOf(old, { ...owner, heir: true })]).toEqual(['claimed', 'ours']);
  expect(ownershipOf(ownerTags(owner), { ...owner, namespace: 'b', heir: true })).toBe('claimed');
});
