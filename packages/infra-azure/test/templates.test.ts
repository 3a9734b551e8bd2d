import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import { bringUp, FLAVORS, renderFlavor, takeDown } from './templates.ts';
import { useWorlds } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);

const apiBalancer = ({ azure, network }, name) => azure.get(network(`loadBalancers/${name}`)).properties;

const CHECKS = {
  ''(world) {
    expect(apiBalancer(world, 'demo-public-lb').inboundNatRules).toHaveLength(1);
    const ssh = world.azure.get(world.network('networkSecurityGroups/demo-controlplane-nsg/securityRules/allow_ssh'));
    expect(ssh.properties.sourceAddressPrefix).toBe('VirtualNetwork');
  },
  '-private': (world) => expect(world.names()).toEqual(expect.arrayContaining(['demo.capz.io', 'demo-azure-bastion'])),
  '-machinepool': (world) => expect(world.names()).toEqual(expect.arrayContaining(['demo-mp-0', 'demo-mp-0_1'])),
  '-aks': (world) =>
    expect(world.names()).toEqual(expect.arrayContaining(['system', 'user', 'MC_demo_demo_westeurope'])),
  '-talos'(world) {
    const { loadBalancingRules, inboundNatRules } = apiBalancer(world, 'demo-public-lb');
    const { probe } = loadBalancingRules.find(({ properties }) => properties.frontendPort === 50000).properties;
    expect(world.azure.get(probe.id).properties).toMatchObject({ protocol: 'Tcp', port: 50000 });
    expect(inboundNatRules).toEqual([]);
    expect(world.names()).toContain('pip-demo-control-plane');
    const { securityRules } = world.azure.get(world.network('networkSecurityGroups/demo-controlplane-nsg')).properties;
    expect(securityRules.map(({ properties }) => properties.destinationPortRange)).toEqual(['50000', '6443']);
  },
};

test.concurrent.each(FLAVORS)('cluster-template%s.yaml comes up, and leaves nothing', async (flavor) => {
  const world = await createWorld({ owned: false });
  await bringUp(world, await renderFlavor(flavor, world));
  CHECKS[flavor](world);
  await takeDown(world);
});
