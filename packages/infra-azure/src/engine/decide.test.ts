import { expect, test } from '@jest/globals';
import { MARK_TAG } from '../api/names.ts';
import { decideBuild, decideRemoval } from './decide.ts';
import { ownerTags } from './tags.ts';

const id = '/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/things/a';
const part = `${id}/parts/b`;
const owner = { cluster: 'demo', namespace: 'a', mark: 'mine', acceptsUnmarked: true };
const [marked, theirs] = [ownerTags(owner), ownerTags({ ...owner, mark: 'theirs' })];
const unmarked = { ...marked, [MARK_TAG]: undefined };

const wanted = (more = {}) => ({ type: { noun: 'thing', tagged: true }, id, needs: [], create: () => ({}), ...more });
const records = ({ ids = [], ...more } = {}) => ({
  owner,
  ledger: { ids, has: (each) => ids.includes(each) },
  tolerated: {},
  tags: { wanted: {}, applied: {} },
  ...more,
});
const actionOf = ({ action }) => action?.method ?? action;
const update = () => ({ changed: true });

test.each([
  ['is missing', undefined, {}, 'PUT'],
  ['is missing, and only looked for', undefined, { create: undefined }, undefined],
  ['is as it should be', { tags: marked }, {}, undefined],
  ['lacks only its mark', { tags: unmarked }, {}, undefined],
  ['differs', { tags: marked }, { update }, 'PUT'],
  ["is another object's", { tags: theirs }, { update }, 'refuse'],
  ['is being written', { tags: marked, provisioningState: 'Updating' }, { update }, 'wait'],
  ['has failed', { tags: marked, provisioningState: 'Failed' }, {}, 'PUT'],
  [
    'has failed through a child',
    { tags: marked, provisioningState: 'Failed' },
    { failsThroughChild: () => true },
    undefined,
  ],
])('to build what %s', (_, live, plan, expected) =>
  expect(actionOf(decideBuild(wanted(plan), live, records()))).toBe(expected),
);

test.each([
  ['is gone', undefined, {}, undefined],
  ['is ours', { tags: marked }, {}, 'DELETE'],
  ['is ours, but in use', { tags: marked }, { inUse: () => true }, 'keep'],
  ['is going', { tags: marked, provisioningState: 'Deleting' }, {}, 'wait'],
  ["is another object's", { tags: theirs }, { release: update }, undefined],
  ["is the user's", {}, {}, undefined],
  ["is the user's, with parts of ours", {}, { release: update }, 'PUT'],
])('to remove what %s, though the ledger lists it', (_, live, plan, expected) =>
  expect(actionOf(decideRemoval(wanted(plan), live, records({ ids: [id] })))).toBe(expected),
);

test('the mark goes out with a write that is due, or at once for an adoption', async () => {
  const put = decideBuild(wanted({ update }), { tags: unmarked }, records());
  expect((await put.action.body()).tags).toEqual(marked);
  const retag = decideBuild(wanted(), { tags: unmarked }, records({ tags: { wanted: { a: 'b' }, applied: {} } }));
  expect(retag.action.patch.tags).toEqual({ a: 'b', ...marked });
  const adoption = decideBuild(wanted(), { tags: theirs }, records({ owner: { ...owner, adopting: true } }));
  expect(adoption.action.patch).toEqual({ operation: 'Merge', tags: marked });
});

test('a difference that is there at first sight stays until the spec changes, and a later one is corrected', () => {
  const decide = (spec, known) => {
    const plan = {
      parts: [part],
      differences: () => [{ id: part, wanted: spec }],
      update: (_, standing) => (standing.tolerates(part) ? undefined : {}),
    };
    return decideBuild(wanted(plan), { tags: unmarked }, records(known));
  };
  const { action, record: ids, tolerated, notes } = decide('old');
  expect({ action, notes }).toEqual({ notes: [expect.stringContaining('b in the thing a differs')] });
  expect(actionOf(decide('old', { ids, tolerated }))).toBeUndefined();
  expect(actionOf(decide('edited', { ids, tolerated }))).toBe('PUT');
  expect(actionOf(decide('old', { ids }))).toBe('PUT');
});
