import { afterAll, expect, test } from '@jest/globals';
import { AzureSimulator } from './simulator.ts';

const azure = await AzureSimulator.start({ tls: {} });
afterAll(() => azure.stop());
const GROUP = '/subscriptions/s/resourceGroups/g';
azure.put(GROUP, { location: 'westeurope' });

function putNetwork(name, ranges) {
  const subnets = ranges.map((addressPrefix, index) => ({ name: `s${index}`, properties: { addressPrefix } }));
  const properties = { addressSpace: { addressPrefixes: ['10.0.0.0/16'] }, subnets };
  const id = `${GROUP}/providers/Microsoft.Network/virtualNetworks/${name}`;
  azure.put(id, { location: 'westeurope', properties });
  return azure.get(id);
}

test('subnets that lie side by side in their network are taken', () => {
  expect(putNetwork('good', ['10.0.0.0/24', '10.0.1.0/29']).properties.subnets).toHaveLength(2);
});

test.each([
  ['is outside the virtual network', ['10.1.0.0/24']],
  ['is not a size that a subnet can have', ['10.0.0.0/30']],
  ['overlaps 10.0.0.0/20', ['10.0.0.0/20', '10.0.1.0/24']],
])('a subnet that %s is refused', (problem, ranges) => {
  expect(() => putNetwork('bad', ranges)).toThrow(problem);
});
