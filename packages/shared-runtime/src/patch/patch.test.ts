import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { cloneJson, isJsonObject, jsonEqual, setOwnValue } from '../base/json.ts';
import { sortConditions } from '../conditions/condition.ts';
import { createJsonPatch } from '../webhook/json-patch.ts';
import { applyMergePatch, createMergePatch } from './merge-patch.ts';
import { rebase } from './rebase.ts';

const key = fc.constantFrom('a', 'b', 'x/y', '~1', 'constructor', '__proto__');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, false, true, '', 'text'),
    fc.array(tie('value'), { maxLength: 2 }),
    tie('object'),
  ),
  object: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
}));
const check = (property) => fc.assert(property, { seed: 1, numRuns: 500 });

describe('a merge patch', () => {
  test('removes with null, replaces arrays whole, and keeps false, 0 and the empty string', () => {
    const before = { gone: 1, unset: 1, list: [1, 2], same: { a: 1 }, flag: true };
    const after = { unset: undefined, list: [1], same: { a: 1, b: undefined }, flag: false, zero: 0, empty: '' };
    expect(createMergePatch(before, after)).toEqual({
      gone: null,
      unset: null,
      list: [1],
      flag: false,
      zero: 0,
      empty: '',
    });
  });

  test('turns any object into any other, and is absent just when they are equal', () => {
    check(
      fc.property(object, object, (before, after) => {
        const patch = createMergePatch(before, after);
        expect(patch === undefined).toBe(jsonEqual(before, after));
        expect(jsonEqual(applyMergePatch(before, patch ?? {}), after)).toBe(true);
        expect(createMergePatch(after, cloneJson(after))).toBeUndefined();
      }),
    );
  });
});

test('a JSON Patch turns any object into any other', () => {
  check(
    fc.property(object, object, (before, after) => {
      const result = cloneJson(before);
      for (const { op, path, value } of createJsonPatch(before, after)) {
        const steps = path
          .split('/')
          .slice(1)
          .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
        const last = steps.pop();
        const parent = steps.reduce((node, step) => node[step], result);
        expect(Object.hasOwn(parent, last)).toBe(op !== 'add');
        if (op === 'remove' && isJsonObject(parent)) delete parent[last];
        else setOwnValue(parent, last, value);
      }
      expect(jsonEqual(result, after)).toBe(true);
    }),
  );
});

describe('rebasing', () => {
  test('keeps our change to one field and their change to another', () => {
    check(
      fc.property(fc.tuple(object, object), fc.tuple(object, object), ([mine, newMine], [theirs, newTheirs]) => {
        const merged = rebase({
          base: { mine, theirs },
          ours: { mine: newMine, theirs },
          live: { mine, theirs: newTheirs },
        });
        expect(jsonEqual(merged, { mine: newMine, theirs: newTheirs })).toBe(true);
      }),
    );
  });

  test('adds and removes only our own finalizers, and never doubles one', () => {
    const names = fc.shuffledSubarray(['a', 'b', 'c', 'd']);
    const holding = (finalizers) => ({ metadata: { finalizers } });
    check(
      fc.property(names, names, names, (base, ours, live) => {
        const { finalizers } = rebase({ base: holding(base), ours: holding(ours), live: holding(live) }).metadata;
        const wanted = [...'abcd'].filter((name) =>
          (base.includes(name) === ours.includes(name) ? live : ours).includes(name),
        );
        expect(finalizers.toSorted()).toEqual(wanted);
      }),
    );
  });
});

test('conditions are ordered as Cluster API orders them', () => {
  const order = ['Available', 'Ready', 'InfrastructureReady', 'Initialized', 'Apple', 'Zebra', 'Paused', 'Deleting'];
  check(
    fc.property(fc.shuffledSubarray(order, { minLength: order.length }), (types) => {
      expect(sortConditions(types.map((type) => ({ type }))).map(({ type }) => type)).toEqual(order);
    }),
  );
});
