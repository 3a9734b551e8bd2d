import { expect, test } from '@jest/globals';
import { AzureCluster } from './resources.ts';
import { webhooks } from './webhooks.ts';

const validator = webhooks.find(({ type, kind }) => type === 'validating' && kind === AzureCluster);

test('a cluster stays writable when its feature gate is turned off, and a new fault is still refused', async () => {
  const inEdgeZone = (more = {}) => ({
    metadata: { name: 'demo' },
    spec: {
      location: 'westeurope',
      identityRef: { kind: 'AzureClusterIdentity', name: 'identity' },
      extendedLocation: { name: 'edge', type: 'EdgeZone' },
      ...more,
    },
  });
  const refused = async (object, oldObject) =>
    (await validator.validate({ object, oldObject, featureGates: { EdgeZone: false } })).errors.map(
      ({ field }) => field,
    );
  const stored = inEdgeZone({ resourceGroup: 'demo', azureEnvironment: 'AzurePublicCloud' });
  expect(await refused(stored)).toEqual(['spec.extendedLocation']);
  expect(await refused(inEdgeZone({ controlPlaneEndpoint: { host: 'api', port: 6443 } }), stored)).toEqual([]);
  expect(await refused(inEdgeZone({ identityRef: {} }), stored)).toEqual(['spec.identityRef']);
});
