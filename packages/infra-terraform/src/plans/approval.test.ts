import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isApproved, nextPlanId, planIdOf } from './approval.ts';

test.each([
  ['main@sha1:0123456789abcdef', 'plan-main-0123456789'],
  ['feature/a@sha1:0123456789abcdef', 'plan-feature/a-0123456789'],
  ['main/0123456789abcdef', 'plan-main-0123456789'],
  ['sha256:c3ab8ff13720', 'plan-sha256:c3a'],
])('the revision %s gives %s', (revision, id) => expect(planIdOf(revision)).toBe(id));

test.each([
  [{ approvePlan: 'plan-main-01' }, true],
  [{ approvePlan: 'auto' }, true],
  [{ force: true }, true],
  [{ approvePlan: '' }, false],
  [{ approvePlan: 'replan-main-0123456789' }, false],
  [{ approvePlan: 'plan-main-0123456789x' }, false],
  [{ approvePlan: 'disable', force: true }, false],
  [{ approvePlan: 'auto', force: true, planOnly: true }, false],
])('%j approves: %s', (spec, expected) => {
  expect(isApproved({ metadata: {}, spec, status: { plan: { pending: 'plan-main-0123456789' } } })).toBe(expected);
});

test('no prefix of an earlier ID approves a later plan at the same revision', () => {
  const revision = 'main@sha1:0123456789abcdef';
  const property = fc.property(fc.integer({ min: 1, max: 5 }), fc.nat(40), (plans, length) => {
    const ids = [];
    for (let index = 0; index <= plans; index++) {
      ids.push(
        nextPlanId({ metadata: {}, spec: {}, status: { plan: { lastIssued: ids.at(-1) } } }, revision, `00000${index}`),
      );
    }
    const status = { plan: { pending: ids.pop() } };
    expect(
      ids.filter((id) => isApproved({ metadata: {}, spec: { approvePlan: id.slice(0, length) }, status })),
    ).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test('a held plan needs its ID, in the spec or in the annotation', () => {
  const approves = (spec, id) =>
    isApproved({
      metadata: { annotations: { 'infra.contrib.fluxcd.io/approve-plan': id } },
      spec,
      status: { plan: { pending: 'plan-main-01', held: 'why' } },
    });
  expect({
    auto: approves({ approvePlan: 'auto', force: true }),
    prefix: approves({ approvePlan: 'auto' }, 'plan-main'),
    annotation: approves({ approvePlan: 'auto' }, 'plan-main-01'),
    spec: approves({ approvePlan: 'plan-main-01' }),
    planOnly: approves({ planOnly: true }, 'plan-main-01'),
  }).toEqual({ auto: false, prefix: false, annotation: true, spec: true, planOnly: false });
});

test('a spent approval is no prefix of the next ID, which is all that tofu-controller asks', () => {
  const approvePlan = 'plan-main-0123456789';
  const id = nextPlanId({ metadata: {}, spec: { approvePlan } }, 'main@sha1:0123456789abcdef', 'abcdef');
  expect(id).toBe('plan-rabcdef-main-0123456789');
  expect(isApproved({ metadata: {}, spec: { approvePlan: 'plan-r' }, status: { plan: { pending: id } } })).toBe(false);
});
