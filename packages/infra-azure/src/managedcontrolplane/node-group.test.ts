import { expect, test } from '@jest/globals';
import { mayHoldData } from './node-group.ts';

test.each([
  ["a volume's disk", 'Compute/disks/pvc-1', {}, true],
  ['its snapshot', 'Compute/snapshots/snapshot-1', {}, true],
  ["a file share's account", 'Storage/storageAccounts/f1', {}, true],
  ["someone's VM", 'Compute/virtualMachines/jump', {}, true],
  ["a Node's own disk", 'Compute/disks/aks-system-0_OsDisk', { 'aks-managed-poolName': 'system' }, false],
  ["a pool's scale set", 'Compute/virtualMachineScaleSets/aks-system-vmss', {}, false],
  ['the load balancer', 'Network/loadBalancers/kubernetes', {}, false],
  ["the kubelet's identity", 'ManagedIdentity/userAssignedIdentities/demo-agentpool', {}, false],
])('%s', (_, path, tags, expected) => {
  expect(mayHoldData({ id: `/subscriptions/s/resourceGroups/g/providers/Microsoft.${path}`, tags })).toBe(expected);
});
