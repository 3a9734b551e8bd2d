import { expect, test } from '@jest/globals';
import { lossOf } from './loss.ts';
import { standingOf } from './owner.ts';

const state = { version: 'L/3', resources: 2 };
const empty = { version: 'L/3', resources: 0 };
const claim = { mark: 'theirs', holder: 'ns/other', released: false, isHolderAlive: false };
const memo = { ...state, owned: true };

test.each([
  ['a new object, an empty state', { state: empty }, 'owned'],
  ['a new object, a state with resources', {}, 'unproven'],
  ['its own claim', { claim: { ...claim, mark: 'ours' } }, 'owned'],
  ["a live object's claim", { claim: { ...claim, isHolderAlive: true } }, 'taken'],
  ['the same, on an empty state', { state: empty, claim: { ...claim, isHolderAlive: true } }, 'taken'],
  ['the same, after it adopted ours', { memo, inherited: true, claim: { ...claim, isHolderAlive: true } }, 'taken'],
  ['the same, when adopting', { adopting: true, claim: { ...claim, isHolderAlive: true } }, 'owned'],
  ['what a namesake released', { claim: { ...claim, holder: 'ns/a', released: true } }, 'owned'],
  ['what a namesake never released', { claim: { ...claim, holder: 'ns/a' } }, 'unproven'],
  ['what another object released', { claim: { ...claim, released: true } }, 'unproven'],
  ['a restore with no claim', { memo }, 'owned'],
  ['a change to another state', { memo: { ...memo, version: 'M/3' } }, 'unproven'],
  ['a state that it only read', { memo: { ...memo, owned: false }, inherited: true }, 'unproven'],
  ['a state that appeared while it waited', { memo: { ...memo, version: 'none/0' } }, 'unproven'],
  ['a state that its interrupted apply made', { memo: { ...memo, version: 'none/0', unfinished: true } }, 'owned'],
  ["tofu-controller's object", { inherited: true }, 'owned'],
  ["an earlier release's object", { inherited: true, previous: { version: 'L/1' } }, 'owned'],
  ['the same, pointed at another state', { inherited: true, previous: { version: 'M/1' } }, 'unproven'],
  ['one of two such objects', { inherited: true, rival: 'ns/other' }, 'contested'],
])('%s', (_case, evidence, type) => {
  expect(standingOf({ key: 'ns/a', mark: 'ours', state, ...evidence }).type).toBe(type);
});

test.each([
  ['the same state', state, undefined],
  ['a later one with fewer resources', { version: 'L/4', resources: 1 }, undefined],
  ['an empty one', { version: 'M/1', resources: 0 }, 'held 2 resource(s) and now reads empty'],
  ['an older backup', { version: 'L/2', resources: 1 }, 'has gone back from serial 3 to 2'],
  ['an older backup from before a replacement', { version: 'L/2', resources: 2 }, 'has gone back from serial 3 to 2'],
])('after a state with two resources, %s', (_case, found, problem) => {
  const object = { metadata: { annotations: { 'infra.contrib.fluxcd.io/state': JSON.stringify(memo) } }, spec: {} };
  expect(lossOf(object, found)?.problem.slice(0, problem?.length)).toBe(problem);
});
