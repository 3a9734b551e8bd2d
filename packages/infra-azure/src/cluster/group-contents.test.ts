import { expect, test } from '@jest/globals';
import { ownerTags } from '../engine/tags.ts';
import { sortContents } from './group-contents.ts';

const owner = { cluster: 'demo', namespace: 'a', mark: 'mine' };
const at = (path, tags) => ({ id: `/subscriptions/s/resourceGroups/g/providers/Microsoft.${path}`, tags });
const planned = at('Network/routeTables/planned');
const anothers = at('Network/virtualNetworks/other', ownerTags({ ...owner, cluster: 'other' }));

test.each([
  ['a vault', at('KeyVault/vaults/keys'), [], 'data'],
  ["a volume's disk", at('Compute/disks/pvc-1', { 'k8s-azure-created-by': 'kubernetes-azure-dd' }), [], 'data'],
  ['a VM that has lost its machine', at('Compute/virtualMachines/a', ownerTags(owner)), [], 'data'],
  ["the user's address", at('Network/publicIPAddresses/a'), [], 'data'],
  ["the user's load balancer", at('Network/loadBalancers/web'), [], 'data'],
  [
    "another cluster's Service address",
    at('Network/publicIPAddresses/a', { 'k8s-azure-cluster-name': 'other' }),
    [],
    'data',
  ],
  ["a Service's address", at('Network/publicIPAddresses/a', { 'k8s-azure-cluster-name': 'demo' }), [], 'disposable'],
  ["the cloud provider's load balancer", at('Network/loadBalancers/kubernetes-internal'), [], 'disposable'],
  ['the same, where it may be that of another cluster', at('Network/loadBalancers/kubernetes'), [anothers], 'data'],
  ["another cluster's network", anothers, [], 'reserved'],
  ["the user's route table, which the spec names", planned, [], 'reserved'],
])('%s', (_, resource, others, expected) => {
  const contents = sortContents([resource, ...others], { plan: [planned], owner, isOurs: () => false });
  const found = Object.keys(contents).filter((key) => contents[key].some((each) => (each.id ?? each) === resource.id));
  expect(found).toEqual([expected]);
});
