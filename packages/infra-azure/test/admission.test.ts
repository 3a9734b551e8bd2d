import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import {
  AzureCluster,
  AzureClusterIdentity,
  AzureClusterTemplate,
  AzureMachine,
  AzureMachineTemplate,
} from '../src/api/resources.ts';
import { isEncodedKey } from '../src/api/ssh-key.ts';
import { cluster, KEY, object } from './world.ts';

const sandbox = await useSandbox({ providers: ['infra-azure'] });
const namespace = await sandbox.namespace({ core: false });
const { client } = sandbox;

const createCluster = (spec, name = 'demo') => client.create(AzureCluster, cluster(spec, name, { namespace })[0]);
const createMachine = (spec, name = 'demo') =>
  client.create(
    AzureMachine,
    object(AzureMachine, name, { vmSize: 'any', osDisk: {}, sshPublicKey: KEY, ...spec }, { namespace }),
  );
const inNetwork = (networkSpec) => ({ networkSpec });
const inSubnet = (fields) => inNetwork({ subnets: [{ name: 'nodes', role: 'node', ...fields }] });
const rule = (name) => ({ name, description: name, protocol: '*', priority: 100 });
const disk = { nameSuffix: 'a', diskSizeGB: 4 };

test.each([
  [{ identityRef: { kind: 'Secret', name: 'a' } }, 'must be AzureClusterIdentity'],
  [inSubnet({ cidrBlocks: ['10.1/16'] }), 'is not a CIDR'],
  [inSubnet({ cidrBlocks: ['192.168.0.0/24'] }), 'outside the virtual network'],
  [
    inSubnet({ securityGroup: { securityRules: [{ name: 'a', description: 'a', protocol: '*', priority: 99 }] } }),
    'from 100 to 4096',
  ],
  [inSubnet({ serviceEndpoints: [{ service: 'Storage', locations: ['*'] }] }), 'Microsoft.Storage'],
  [inSubnet({ privateEndpoints: [{ name: 'a' }] }), 'at least one'],
  [inNetwork({ nodeOutboundLB: { frontendIPsCount: 17 } }), 'from 0 to 16'],
  [inNetwork({ controlPlaneOutboundLB: {} }), 'needs an Internal apiServerLB'],
  [
    inNetwork({ apiServerLB: { type: 'Internal', frontendIPs: [{ name: 'a', privateIP: '10.9.0.1' }] } }),
    'control plane subnet',
  ],
  [{ bastionSpec: { azureBastion: { enableTunneling: true } } }, 'sku Standard'],
  [inSubnet({ cidrBlocks: ['10.0.1.0/24'] }), 'overlaps 10.0.1.0/24 of nodes'],
  [inSubnet({ cidrBlocks: ['10.1.0.0/30'] }), 'a /29 or larger'],
  [
    inSubnet({ securityGroup: { securityRules: ['a', 'b'].map(rule) } }),
    'a and b of demo-node-nsg have the same priority',
  ],
  [
    inNetwork({ additionalAPIServerLBPorts: ['a', 'b'].map((name) => ({ name, port: 80 })) }),
    '80 is there more than once',
  ],
  [
    inNetwork({ apiServerLB: { type: 'Internal', frontendIPs: [{ name: 'a', privateIP: '10.0.0.3' }] } }),
    'first four addresses',
  ],
  [inNetwork({ apiServerLB: { privateLinks: [{ name: 'a' }] } }), 'needs an Internal apiServerLB'],
  [
    inNetwork({ subnets: Array.from({ length: 201 }, (_, index) => ({ name: `s${index}`, role: 'node' })) }),
    'the limit is 1000',
  ],
])('cluster %# is refused', (spec, words) => expect(createCluster(spec)).rejects.toThrow(words));

test.each([
  [{ image: {} }, 'exactly one of'],
  [{ sshPublicKey: btoa('ssh-rsa AAAA') }, 'base64 < KEY.pub'],
  [{ osDisk: { managedDisk: { storageAccountType: 'UltraSSD_LRS' } } }, 'only a data disk'],
  [{ dataDisks: [disk, disk] }, 'more than once'],
  [{ identity: 'UserAssigned' }, 'userAssignedIdentities'],
  [{ subnetName: 'a', networkInterfaces: [{}] }, 'together with subnetName'],
  [{ diagnostics: { boot: { storageAccountType: 'UserManaged' } } }, 'userManaged'],
  [{ osDisk: 'large' }, 'osDisk'],
  [
    { osDisk: { diffDiskSettings: { option: 'Local' } }, spotVMOptions: { evictionPolicy: 'Deallocate' } },
    'must be Delete',
  ],
  [{ dataDisks: Array(65).fill(disk) }, 'at most 64'],
])('machine %# is refused', (spec, words) => expect(createMachine(spec)).rejects.toThrow(words));

test("a region's display name is admitted, with a warning", async () => {
  const [manifest] = cluster({ location: 'West Europe' }, 'displayed', { namespace });
  const applied = await sandbox.kubectl(['create', '--dry-run=server', '-f', '-'], { input: JSON.stringify(manifest) });
  expect(applied).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Warning: .*such as westeurope/m) });
});

test('a built subnet gets no default gateway or route table, even when a manifest without its ID is applied', async () => {
  const subnets = [
    { name: 'control', role: 'control-plane', id: '/built' },
    { name: 'nodes', role: 'node', id: '/built' },
  ];
  await createCluster(inNetwork({ subnets }), 'built');
  const bare = subnets.map(({ name, role }) => ({ name, role }));
  const { spec } = await client.patch(
    AzureCluster,
    { namespace, name: 'built' },
    { spec: inNetwork({ subnets: bare }) },
  );
  expect(spec.networkSpec.subnets[0]).not.toHaveProperty('routeTable');
  expect(spec.networkSpec.subnets[1]).not.toHaveProperty('natGateway');
});

test('a subnet that the manifest only implies stays as it was built', async () => {
  const control = { name: 'control', role: 'control-plane' };
  const nodes = { name: 'implied-node-subnet', role: 'node', id: '/built', cidrBlocks: ['10.7.0.0/16'] };
  const { metadata, spec } = await createCluster(inNetwork({ subnets: [control, nodes] }), 'implied');
  expect((await client.patch(AzureCluster, metadata, { spec: inNetwork({ subnets: [control] }) })).spec).toEqual(spec);
});

test("a built cluster's manifest can be applied again, but cannot rename a gateway", async () => {
  const subnets = [
    { name: 'control', role: 'control-plane' },
    { name: 'nodes', role: 'node' },
  ];
  const { metadata, spec } = await createCluster(inNetwork({ subnets }), 'again');
  for (const subnet of spec.networkSpec.subnets) Object.assign(subnet, { id: '/built' });
  spec.networkSpec.subnets[1].natGateway.id = '/gateway';
  spec.networkSpec.subnets[1].cidrBlocks = ['10.7.0.0/16'];
  await client.patch(AzureCluster, metadata, { spec });
  const apply = () => client.patch(AzureCluster, metadata, { spec: inNetwork({ subnets }) });
  expect((await apply()).spec).toEqual(spec);
  subnets[1].natGateway = { name: 'other' };
  await expect(apply()).rejects.toThrow('natGateway.name: cannot be changed from "again-node-natgw-1"');
});

test("a machine's manifest can be applied again, with its older fields or without the subnet that was filled in", async () => {
  const older = {
    subnetName: 'nodes',
    acceleratedNetworking: false,
    identity: 'SystemAssigned',
    roleAssignmentName: crypto.randomUUID(),
  };
  const { metadata, spec } = await createMachine(older, 'older');
  for (const manifest of [
    older,
    { systemAssignedIdentityRole: { name: null } },
    { networkInterfaces: [{ acceleratedNetworking: false }] },
  ]) {
    expect((await client.patch(AzureMachine, metadata, { spec: manifest })).spec).toEqual(spec);
  }
  await expect(client.patch(AzureMachine, metadata, { spec: { subnetName: 'other' } })).rejects.toThrow('together');
});

test('a quantity may be spelled another way than Go stored it, but not changed', async () => {
  const price = (maxPrice) => ({ spotVMOptions: { maxPrice } });
  const { metadata } = await createMachine(price('40m'), 'spot');
  await client.patch(AzureMachine, metadata, { spec: price('0.04') });
  await expect(client.patch(AzureMachine, metadata, { spec: price('0.05') })).rejects.toThrow('cannot be changed');
});

test.each([{ spotVMOptions: {} }, { disableVMBootstrapExtension: false }, { networkInterfaces: [{}] }])(
  'a template cannot change to %j, which is empty but has a meaning',
  async (spec) => {
    const { metadata } = await client.create(AzureMachineTemplate, {
      metadata: { namespace, generateName: 'template-' },
      spec: { template: { spec: { vmSize: 'any', osDisk: {}, sshPublicKey: KEY, subnetName: 'nodes' } } },
    });
    const change = client.patch(AzureMachineTemplate, metadata, { spec: { template: { spec } } });
    await expect(change).rejects.toThrow('create a new template');
  },
);

test('a cluster with a generated name is judged with the defaults that it will get', async () => {
  const { spec } = cluster(
    inNetwork({ apiServerLB: { type: 'Internal' }, controlPlaneOutboundLB: { name: 'out' } }),
  )[0];
  const { metadata } = await client.create(AzureCluster, { metadata: { namespace, generateName: 'some-' }, spec });
  const updated = await client.patch(AzureCluster, metadata, { spec: { additionalTags: { a: 'b' } } });
  const { backendPool } = updated.spec.networkSpec.controlPlaneOutboundLB;
  expect(backendPool.name).toBe(`${metadata.name}-outbound-lb-outboundBackendPool`);
});

test('what cannot change is refused, and what was drawn at random survives the same manifest', async () => {
  const ref = { namespace, name: 'fixed' };
  await createCluster({}, 'fixed');
  await expect(client.patch(AzureCluster, ref, { spec: { location: 'eastus' } })).rejects.toThrow(
    'spec.location: cannot be changed from "westeurope"',
  );
  await createMachine({}, 'fixed');
  await expect(client.patch(AzureMachine, ref, { spec: { osDisk: { diskSizeGB: 64 } } })).rejects.toThrow(
    'spec.osDisk: cannot',
  );
  await client.create(AzureClusterIdentity, {
    metadata: ref,
    spec: { type: 'WorkloadIdentity', tenantID: 't', clientID: 'c' },
  });
  await expect(client.patch(AzureClusterIdentity, ref, { spec: { type: 'ServicePrincipal' } })).rejects.toThrow(
    'spec.type: cannot',
  );

  const template = (vmSize) => ({
    metadata: ref,
    spec: { template: { spec: { vmSize, osDisk: {}, sshPublicKey: '' } } },
  });
  const { spec } = await client.apply(AzureMachineTemplate, template('a'));
  expect(isEncodedKey(spec.template.spec.sshPublicKey)).toBe(true);
  expect((await client.apply(AzureMachineTemplate, template('a'))).spec).toEqual(spec);
  await expect(client.apply(AzureMachineTemplate, template('b'))).rejects.toThrow('create a new template');
});

test("the API server's public IP cannot be renamed", async () => {
  const { metadata } = await createCluster({}, 'endpoint');
  const patch = [{ op: 'replace', path: '/spec/networkSpec/apiServerLB/frontendIPs/0/publicIP/name', value: 'other' }];
  await expect(client.patch(AzureCluster, metadata, patch)).rejects.toThrow(
    'cannot be changed from "pip-endpoint-apiserver"',
  );
});

test('templates may leave out the required fields that their ClusterClass patches in', async () => {
  const create = (kind, spec) =>
    client.create(kind, { metadata: { namespace, name: 'bare' }, spec: { template: { spec } } });
  const securityRules = [{ name: 'a', protocol: 'Tcp', priority: 100 }];
  expect(
    (await create(AzureClusterTemplate, inSubnet({ securityGroup: { securityRules } }))).spec.template.spec.location,
  ).toBe('');
  expect((await create(AzureMachineTemplate, { sshPublicKey: KEY })).spec.template.spec).toMatchObject({
    vmSize: '',
    osDisk: {},
  });
});

test('Cluster API reads the failure domains as a list, through a version that kubectl does not prefer', async () => {
  const { metadata } = await createCluster({}, 'zoned');
  const failureDomains = { 2: { controlPlane: false, attributes: { a: 'b' } }, 1: { controlPlane: true } };
  await client.patch(AzureCluster, { ...metadata, subresource: 'status' }, { status: { failureDomains } });
  const listed = { ...AzureCluster, version: 'v1alpha5', apiVersion: `${AzureCluster.group}/v1alpha5` };
  const { status } = await client.patch(listed, metadata, { metadata: { labels: { written: 'there' } } });
  expect(status.failureDomains).toEqual(['1', '2'].map((name) => ({ name, ...failureDomains[name] })));
  const { stdout } = await sandbox.kubectl(['get', 'azurecluster', 'zoned', '-n', namespace, '-o', 'json']);
  expect(JSON.parse(stdout).status.failureDomains).toEqual(failureDomains);
});
