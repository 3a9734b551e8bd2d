import { expect, test } from '@jest/globals';
import { defaultCluster } from '../api/cluster-defaults.ts';
import { addressOf } from '../arm/id.ts';
import { Layout, siteOf } from '../cluster/layout.ts';
import { clusterPlan } from './plan.ts';

function planFor(spec, gates = {}) {
  const layout = new Layout(defaultCluster({ location: 'westeurope', ...spec }, 'demo', gates), 'sub');
  const site = siteOf(layout, { cluster: 'demo', namespace: 'default', mark: 'mark' }, new Set());
  return clusterPlan({ name: 'demo', layout, site, apiPort: 6443, zones: [], inheritedRules: {}, exists: () => true });
}

test('the default cluster has eleven resources in four stages', () => {
  const plan = planFor({});
  const stage = (id) => 1 + Math.max(0, ...plan.find((wanted) => wanted.id === id).needs.map(stage));
  expect(plan).toHaveLength(11);
  expect(Math.max(...plan.map(({ id }) => stage(id)))).toBe(4);
});

test('APIServerILB gives a public cluster a second, internal load balancer', () => {
  const internal = planFor({}, { APIServerILB: true }).find(
    ({ id }) => addressOf(id).name === 'demo-public-lb-internal',
  );
  expect(internal.create()).toMatchObject({
    frontendIPConfigurations: [{ name: 'demo-public-lb-frontEnd-internal-ip', privateIPAddress: '10.0.0.100' }],
    backendAddressPools: [{ name: 'demo-public-lb-backendPool-internal' }],
    outboundRules: [],
  });
});

test('a cluster keeps its internal load balancer when APIServerILB is turned off', () => {
  const stored = defaultCluster({ location: 'westeurope' }, 'demo', { APIServerILB: true });
  const names = planFor(stored, { APIServerILB: false }).map(({ id }) => addressOf(id).name);
  expect(names).toContain('demo-public-lb-internal');
});

test('only a node subnet with no other way out asks for default outbound access', () => {
  const subnets = [{ name: 'nodes', role: 'node', cidrBlocks: ['10.1.0.0/16', '2001:db8:0:1::/64'] }];
  const asking = (networkSpec) =>
    planFor({ networkSpec: structuredClone(networkSpec) })
      .filter((wanted) => wanted.create().defaultOutboundAccess)
      .map(({ id }) => addressOf(id).name);
  expect(asking({ subnets, apiServerLB: { type: 'Internal' } })).toEqual(['nodes']);
  expect(asking({ subnets })).toEqual([]);
  expect(asking({ apiServerLB: { type: 'Internal' } })).toEqual([]);
});

test('a name cannot lead to another resource', () => {
  expect(() => planFor({ networkSpec: { vnet: { name: '../other' } } })).toThrow('cannot be the name');
});
