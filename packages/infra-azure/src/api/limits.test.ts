import { expect, test } from '@jest/globals';
import { clusterSizeProblems, machineSizeProblems } from './limits.ts';

const many = (length) => Array.from({ length }, () => ({}));

test.each([
  ['dataDisks', 64, (count) => ({ dataDisks: many(count) })],
  ['vmExtensions', 64, (count) => ({ vmExtensions: many(count) })],
  ['networkInterfaces', 32, (count) => ({ networkInterfaces: many(count) })],
  ['privateIPConfigs', 256, (count) => ({ networkInterfaces: [{ privateIPConfigs: count }] })],
])("a machine's %s may be %i, and no more", (field, limit, spec) => {
  expect(machineSizeProblems(spec(limit), 'spec')).toEqual([]);
  expect(machineSizeProblems(spec(limit + 1), 'spec')).toEqual([
    { field: expect.stringContaining(field), message: expect.stringContaining(String(limit)) },
  ]);
});

test.each([
  ['rules', 995, (count) => ({ securityGroup: { securityRules: many(count) } })],
  ['ranges', 996, (count) => ({ cidrBlocks: many(count) })],
  ['addresses of an endpoint', 995, (count) => ({ privateEndpoints: [{ privateIPAddresses: many(count) }] })],
])("a subnet's %s count towards the cluster's limit", (_, most, subnet) => {
  const problems = (count) => clusterSizeProblems({ networkSpec: { subnets: [subnet(count)] } }, 'spec');
  expect(problems(most)).toEqual([]);
  expect(problems(most + 1)).toMatchObject([{ message: expect.stringContaining('the limit is 1000') }]);
});
