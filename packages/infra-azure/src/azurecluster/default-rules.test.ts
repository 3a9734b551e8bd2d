import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { defaultCluster } from '../api/cluster-defaults.ts';
import { ruleOf } from '../resources/security-group.ts';
import { RULE_ANNOTATIONS, withDefaultRules } from './default-rules.ts';

const [SSH, API] = RULE_ANNOTATIONS;
const deny = (priority, more = {}) => ({
  name: `deny_${priority}`,
  description: '',
  protocol: '*',
  action: 'Deny',
  priority,
  ...more,
});
const office = { source: '192.0.2.0/24' };
const api = deny(100, { ...office, name: 'api', action: 'Allow', destinationPorts: '6443' });
const range = { ...api, destinationPorts: '6000-7000' };

function settle(securityRules, { disableSSH, ...facts } = {}) {
  const subnets = [
    { name: 'control', role: 'control-plane', securityGroup: { securityRules: structuredClone(securityRules) } },
  ];
  const spec = defaultCluster({ location: 'here', networkSpec: { subnets, disableSSH } }, 'demo', {});
  return withDefaultRules(spec, { apiPort: 6443, live: [], applied: [], annotations: {}, inherited: false, ...facts });
}
const priorities = ({ rules }) =>
  Object.fromEntries(rules.filter(({ action }) => action === 'Allow').map(({ name, priority }) => [name, priority]));
const both = { allow_ssh: 2200, allow_apiserver: 2201 };
const added = settle([]);
const ours = { annotations: added.annotations };

test.each([
  ['nothing', [], {}, both],
  ['disableSSH', [], { disableSSH: true }, { allow_apiserver: 2201 }],
  ['a Deny of all', [deny(4096)], {}, {}],
  ['a Deny of a range of ports', [deny(4096, { destinationPorts: '20-30' })], {}, { allow_apiserver: 2201 }],
  ['a Deny of one source', [deny(3000, office)], {}, { allow_ssh: 3001, allow_apiserver: 3002 }],
  ['a Deny of one source in the last place', [deny(4096, office)], {}, {}],
  [
    'a Deny of what goes out, and of UDP',
    [deny(4096, { direction: 'Outbound' }), deny(4095, { protocol: 'Udp' })],
    {},
    both,
  ],
  ['a Deny in Azure alone', [], { live: [ruleOf(deny(4096))] }, {}],
  ['a Deny that is leaving the spec', [], { live: [ruleOf(deny(4096))], applied: ['deny_4096'] }, both],
  ['a later Deny', [...added.rules, deny(4096)], ours, {}],
  ['a later disableSSH', added.rules, { ...ours, disableSSH: true }, { allow_apiserver: 2201 }],
  ['a Deny beside look-alikes of their own', [...added.rules, deny(4096)], {}, both],
])('a user who wrote %s', (_, rules, facts, expected) => {
  const result = settle(rules, facts);
  expect({ allowed: priorities(result), notes: result.notes }).toEqual({ allowed: expected, notes: [] });
});

test.each([
  ['a Deny', [...added.rules, deny(4096)], {}, both, 2],
  ['a Deny, in a manifest that is applied again', [deny(4096)], { applied: Object.keys(both) }, both, 2],
  ['disableSSH', added.rules, { disableSSH: true }, both, 1],
  ['no rule for SSH', [api], { built: true }, { api: 100 }, 1],
  ['the same, on record alone', [api], { applied: ['api'] }, { api: 100 }, 1],
  ['the same, kept so', [api], { built: true, annotations: { [SSH]: 'keep' } }, { api: 100 }, 0],
  ['the same, opened', [api], { built: true, annotations: { [SSH]: 'default' } }, { api: 100, allow_ssh: 2200 }, 0],
  ['the same, before anything is built', [api], {}, { api: 100, allow_ssh: 2200 }, 0],
  ["a range around the API server's port", [range], { built: true }, { api: 100 }, 2],
  [
    'its own rule for the API server dropped',
    [],
    { applied: ['api'], live: [ruleOf(api)] },
    { allow_apiserver: 2201 },
    1,
  ],
  [
    'a Deny, once a person has chosen',
    [...added.rules, deny(4096)],
    { annotations: { [SSH]: 'default', [API]: 'keep' } },
    { allow_apiserver: 2201 },
    0,
  ],
])('a cluster of an earlier release with %s', (_, rules, facts, allowed, notes) => {
  const result = settle(rules, { ...facts, inherited: true });
  expect({ allowed: priorities(result), notes: result.notes.length }).toEqual({ allowed, notes });
});

test('no default rule outranks a Deny or shares a priority, and a second look changes nothing', () => {
  const rank = fc.oneof(fc.integer({ min: 2198, max: 2204 }), fc.integer({ min: 4093, max: 4096 }));
  const property = fc.property(fc.uniqueArray(rank), fc.boolean(), (ranks, later) => {
    const denies = ranks.map((priority) => deny(priority, office));
    const first = later ? settle([...added.rules, ...denies], ours) : settle(denies);
    for (const priority of Object.values(priorities(first))) expect(priority).toBeGreaterThan(Math.max(0, ...ranks));
    expect(new Set(first.rules.map(({ priority }) => priority)).size).toBe(first.rules.length);
    expect(settle(first.rules, ours).rules).toEqual(first.rules);
  });
  fc.assert(property, { seed: 1 });
});
