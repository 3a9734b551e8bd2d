import { expect, test } from '@jest/globals';
import { pendingReadiness, reasonToWait } from './status.ts';

const objectOf = (spec, { memo, plan } = {}) => ({
  metadata: {
    ...{ namespace: 'ns', name: 'a' },
    annotations: {
      'infra.contrib.fluxcd.io/state': JSON.stringify({ version: 'L/1', resources: 1, owned: true, ...memo }),
    },
  },
  spec,
  status: { plan: { pending: 'plan-main-01', ...plan } },
});
const auto = { approvePlan: 'auto' };

test.each([
  ['a harmless plan', auto, {}, '', /^$/],
  ['a plan past the limits', auto, {}, 'too much', /^too much$/],
  ['the same, which a person approves anyway', {}, {}, 'too much', /^$/],
  ['any plan after an apply that was cut short', auto, { unfinished: true }, '', /cut short/],
  ['the first plan under a new default', auto, { formerDefaults: true }, '', /new default: a lock file$/],
])('%s', (_case, spec, memo, pastLimits, reason) => {
  expect(reasonToWait(objectOf(spec, { memo }), { pastLimits }, ['a lock file']) ?? '').toMatch(reason);
});

test.each([
  [0, /^$/],
  [1, /newer resources$/],
])('a plan that destroys %i resource(s) of a state that is later than the object', (destroy, reason) => {
  expect(reasonToWait(objectOf(auto, { memo: { ahead: true } }), { destroy }, []) ?? '').toMatch(reason);
});

test.each([
  [{}, {}, /approve this plan\.$/],
  [{ approvePlan: 'Auto' }, {}, /"Auto" is not an ID/],
  [{ approvePlan: 'plan-main-00' }, {}, /"plan-main-00" is not its whole ID/],
  [{ approvePlan: 'plan-main' }, { leftoverApproval: 'plan-main' }, /was set before this plan was made/],
  [{}, { changes: { destroy: 7 }, destroyed: [...'abcdefg'] }, /destroys or replaces a, b, c, d, e and 2 more\.$/],
  [auto, { held: 'why' }, /because why\. Approve it with .*approve-plan=plan-main-01 /],
])('with %j and %j, Ready says %s', (spec, plan, message) => {
  expect(pendingReadiness(objectOf(spec, { plan })).message).toMatch(message);
});
