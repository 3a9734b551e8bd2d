import { readFile } from 'node:fs/promises';
import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { bringUp, render, takeDown } from './templates.ts';
import { createWorld, group, network, SUBSCRIPTION } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });

const apiBalancer = ({ azure }, name) => azure.get(network(`loadBalancers/${name}`)).properties;

const CHECKS = {
  '': (world) => expect(apiBalancer(world, 'demo-public-lb').inboundNatRules).toHaveLength(1),
  '-private': (world) => expect(world.names()).toEqual(expect.arrayContaining(['demo.capz.io', 'demo-azure-bastion'])),
  '-talos'(world) {
    const { loadBalancingRules, inboundNatRules } = apiBalancer(world, 'demo-public-lb');
    const { probe } = loadBalancingRules.find(({ properties }) => properties.frontendPort === 50000).properties;
    expect(world.azure.get(probe.id).properties).toMatchObject({ protocol: 'Tcp', port: 50000 });
    expect(inboundNatRules).toEqual([]);
    const { securityRules } = world.azure.get(network('networkSecurityGroups/demo-controlplane-nsg')).properties;
    expect(securityRules.map(({ properties }) => properties.destinationPortRange)).toEqual(['50000', '6443']);
  },
};

test.each(Object.keys(CHECKS))('cluster-template%s.yaml comes up, and leaves nothing', async (flavor) => {
  const world = await createWorld(sandbox);
  const text = await readFile(new URL(`../templates/cluster-template${flavor}.yaml`, import.meta.url), 'utf8');
  const objects = render(text, {
    CLUSTER_NAME: 'demo',
    NAMESPACE: world.namespace,
    KUBERNETES_VERSION: 'v1.34.3',
    AZURE_LOCATION: 'westeurope',
    AZURE_SUBSCRIPTION_ID: SUBSCRIPTION,
    AZURE_TENANT_ID: 'tenant',
    AZURE_CLIENT_ID: 'client',
    AZURE_CLOUD_PROVIDER_IDENTITY_ID: `${group('ids')}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`,
    AZURE_TALOS_IMAGE_ID: `${group('images')}/providers/Microsoft.Compute/images/talos`,
  });
  await bringUp(world, objects);
  CHECKS[flavor](world);
  await takeDown(world);
});
