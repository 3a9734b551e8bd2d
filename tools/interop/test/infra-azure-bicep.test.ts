import { expect, test } from '@jest/globals';
import { bicepFindings, installBicep } from '@pentad/interop';
import { useSandbox } from '@pentad/sandbox/testing';
import { providerDirectory } from '@pentad/toolchain/providers';
import { AzureMachine, AzureMachinePool, AzureManagedMachinePool } from './support/azure.ts';

const helpers = `${providerDirectory('infra-azure')}/test`;
const { bringUp, FLAVORS, renderFlavor } = await import(`${helpers}/templates.ts`);
const { agentPool, aks, cluster, EVERYTHING, FULL_MACHINE, machine, pool, useWorlds } = await import(
  `${helpers}/world.ts`
);

await installBicep();
const sandbox = await useSandbox({ providers: ['infra-azure'] });
const createWorld = await useWorlds(sandbox);

async function bodiesOf(build) {
  const world = await createWorld();
  await build(world);
  return world.azure.writes.filter(({ method }) => method === 'PUT');
}

const builds = [
  ...FLAVORS.map((flavor) => async (world) => bringUp(world, await renderFlavor(flavor, world))),
  async (world) => {
    world.addHub();
    const spec = { ...FULL_MACHINE, disableVMBootstrapExtension: false };
    await world.apply(
      cluster({ ...EVERYTHING, location: 'northcentralus' }),
      machine('cp', spec, { controlPlane: true }),
    );
    await world.ready(AzureMachine, 'cp');
  },
  async (world) => {
    const { dataDisks, vmExtensions } = FULL_MACHINE;
    const template = { dataDisks, vmExtensions, spotVMOptions: { maxPrice: 1 }, terminateNotificationTimeout: 5 };
    await world.apply(cluster(), pool('mp', { orchestrationMode: 'Flexible', identity: 'SystemAssigned', template }));
    await world.ready(AzureMachinePool, 'mp');
  },
  async (world) => {
    const spec = {
      aadProfile: { managed: true, adminGroupObjectIDs: ['admins'] },
      addonProfiles: [{ name: 'azurepolicy', enabled: true }],
      apiServerAccessProfile: {
        enablePrivateCluster: true,
        enablePrivateClusterPublicFQDN: true,
        privateDNSZone: 'None',
      },
      autoscalerProfile: {},
      loadBalancerProfile: { managedOutboundIPs: 2, idleTimeoutInMinutes: 5 },
      securityProfile: {
        defender: { logAnalyticsWorkspaceResourceID: '/logs', securityMonitoring: { enabled: true } },
      },
    };
    await world.apply(aks({ ...spec, sshPublicKey: '' }), agentPool('system', { mode: 'System' }));
    await world.ready(AzureManagedMachinePool, 'system');
    const sysctls = { netIpv4TCPFinTimeout: 60, netIpv4TCPkeepaliveIntvl: 75, netIpv4IPLocalPortRange: '32768 60999' };
    const nodes = {
      linuxOSConfig: { sysctls },
      kubeletConfig: { podMaxPids: 9 },
      enableFIPS: true,
      enableUltraSSD: true,
    };
    await world.apply(agentPool('user', { ...nodes, scaling: { minSize: 1, maxSize: 2 } }));
    await world.ready(AzureManagedMachinePool, 'user');
  },
];

/** This Bicep is older than the version of AKS's API that we use, so those bodies are held to its newest. */
const inKnownVersion = (write) =>
  write.id.includes('/managedClusters/') ? { ...write, apiVersion: '2024-02-01' } : write;
const writes = (await Promise.all(builds.map(bodiesOf))).flat().map(inKnownVersion);

/** Azure ignores a read-only field, which an update sends back as it was read. */
const READ_ONLY = /BCP073/;

test('Bicep finds no unknown field, wrong type or missing field in what the templates and every kind of resource send', async () => {
  expect(writes.length).toBeGreaterThan(70);
  expect((await bicepFindings(writes, sandbox.directory())).filter((line) => !READ_ONLY.test(line))).toEqual([]);
});

test('it finds each mistake that is planted', async () => {
  const address = writes.find(({ id }) => id.includes('/publicIPAddresses/'));
  const vm = writes.find(({ id }) => /\/virtualMachines\/[^/]+$/.test(id));
  const planted = [
    { ...address, body: { ...address.body, properties: { publicIpAllocation: 'Static' } } },
    { ...address, body: { ...address.body, zones: 'all' } },
    { ...vm, body: { properties: vm.body.properties } },
    { ...address, apiVersion: '2026-05-01' },
  ];
  const findings = (await bicepFindings(planted, sandbox.directory())).join('\n');
  for (const word of ['"publicIpAllocation"', '"zones"', '"location"', '@2026-05-01']) expect(findings).toContain(word);
});
