import { expect, test } from '@jest/globals';
import { defaultControlPlane } from './aks-defaults.ts';
import { patcherOf, patchWarnings } from './aks-patches.ts';
import { agentPoolProblems, agentPoolUpdateProblems } from './aks-pool-rules.ts';
import { controlPlaneProblems, controlPlaneUpdateProblems, rangeProblems } from './aks-rules.ts';

const controlPlane = (spec) =>
  defaultControlPlane({ location: 'westeurope', version: '1.34.3', ...spec }, 'demo', 'demo');
const fields = (problems) => [...problems].map(({ field }) => field.replace('spec.', ''));
const entra = { managed: true, adminGroupObjectIDs: ['admins'] };

test.each([
  [{}, []],
  [{ version: '1.34' }, ['version']],
  [{ dnsPrefix: '-a' }, ['dnsPrefix']],
  [{ disableLocalAccounts: true }, ['disableLocalAccounts']],
  [{ identity: { type: 'UserAssigned' } }, ['identity.userAssignedIdentityResourceID']],
  [{ virtualNetwork: { subnet: { cidrBlock: '192.168.0.0/24' } } }, ['virtualNetwork.subnet.cidrBlocks']],
  [{ networkPlugin: 'kubenet', networkPluginMode: 'overlay' }, ['networkPluginMode']],
  [{ networkDataplane: 'cilium' }, ['networkDataplane']],
  [{ loadBalancerProfile: { managedOutboundIPs: 1, outboundIPs: ['a'] } }, ['loadBalancerProfile']],
  [{ apiServerAccessProfile: { privateDNSZone: 'mine' } }, ['apiServerAccessProfile.privateDNSZone']],
  [{ securityProfile: { workloadIdentity: { enabled: true } } }, ['securityProfile.workloadIdentity']],
  [{ autoscalerProfile: { scaleDownUtilizationThreshold: '2' } }, ['autoscalerProfile.scaleDownUtilizationThreshold']],
  [
    { extensions: [{ name: 'a', version: '1', scope: { scopeType: 'Cluster' } }] },
    ['extensions[0].version', 'extensions[0].scope'],
  ],
])('a control plane with %j is refused for %j', (spec, expected) => {
  expect(fields(controlPlaneProblems(controlPlane(spec), 'spec'))).toEqual(expected);
});

test.each([
  [
    {},
    { version: 'v1.35.0', sku: { tier: 'Paid' }, apiServerAccessProfile: { authorizedIPRanges: ['10.0.0.0/8'] } },
    [],
  ],
  [{ version: 'v1.34.10' }, { version: 'v1.34.9' }, ['version']],
  [{}, { networkPolicy: 'calico' }, ['networkPolicy']],
  [{ aadProfile: entra }, {}, ['aadProfile']],
  [{ oidcIssuerProfile: { enabled: true } }, {}, ['oidcIssuerProfile']],
  [{ addonProfiles: [{ name: 'a', enabled: true }] }, {}, ['addonProfiles']],
  [{ autoUpgradeProfile: { upgradeChannel: 'patch' } }, {}, ['autoUpgradeProfile.upgradeChannel']],
])('an edit from %j to %j is refused for %j', (old, updated, expected) => {
  expect(fields(controlPlaneUpdateProblems(controlPlane(old), controlPlane(updated), 'spec'))).toEqual(expected);
});

test("DNS lies in the Cluster's service range", () => {
  const cluster = { spec: { clusterNetwork: { services: { cidrBlocks: ['192.168.0.0/16'] } } } };
  expect(fields(rangeProblems({ dnsServiceIP: '192.168.0.10' }, cluster))).toEqual([]);
  expect(fields(rangeProblems({ dnsServiceIP: '10.0.0.10' }, cluster))).toEqual(['dnsServiceIP']);
});

test.each([
  [{ name: 'windows', osType: 'Windows' }, ['name']],
  [{ mode: 'System', osType: 'Windows' }, ['osType']],
  [{ nodeLabels: { 'kubernetes.azure.com/mode': 'a' } }, ['nodeLabels']],
  [{ linuxOSConfig: { swapFileSizeMB: 1 } }, ['linuxOSConfig.swapFileSizeMB']],
  [{ kubeletConfig: { allowedUnsafeSysctls: ['net.*', 'vm.*'] } }, ['kubeletConfig.allowedUnsafeSysctls']],
  [
    { linuxOSConfig: { sysctls: { netIpv4IPLocalPortRange: '40000 35000' } } },
    ['linuxOSConfig.sysctls.netIpv4IPLocalPortRange'],
  ],
])('a pool with %j is refused for %j', (spec, expected) => {
  expect(fields(agentPoolProblems(spec, 'spec'))).toEqual(expected);
});

test('a pool changes only where AKS can change it', () => {
  const old = { sku: 'a', availabilityZones: ['1', '2'] };
  const updated = { sku: 'b', availabilityZones: ['2', '1'], subnetName: 'first', taints: [] };
  expect(fields(agentPoolUpdateProblems(old, updated, 'spec'))).toEqual(['sku']);
});

test("a patch for the operator's object becomes one of Azure's body", () => {
  const patch = patcherOf(
    [
      '{"spec": {"tags": {"owner": "a"}, "supportPlan": "LTS", "diskEncryptionSetReference": {"armId": "/set"}}}',
      'spec:\n  dnsPrefix: null\n  identity:\n    userAssignedIdentities: [{reference: {armId: /id}}]\n  kms: {keyVaultResourceReference: {armId: /vault}}',
    ],
    'cluster',
  );
  expect(patch({ properties: { dnsPrefix: 'a', enableRBAC: true } })).toEqual({
    tags: { owner: 'a' },
    identity: { userAssignedIdentities: { '/id': {} } },
    properties: {
      enableRBAC: true,
      supportPlan: 'LTS',
      diskEncryptionSetID: '/set',
      kms: { keyVaultResourceId: '/vault' },
    },
  });
  expect(patcherOf(['spec: {tags: {a: b}}'], 'pool')({})).toEqual({ properties: { tags: { a: 'b' } } });
});

test.each([
  ['spec: {owner: {name: a}}', 'spec.owner'],
  ['spec: {podSubnetReference: {name: a}}', 'spec.podSubnetReference'],
  ['spec: {windowsProfile: {adminPassword: {name: a, key: b}}}', 'spec.windowsProfile.adminPassword'],
  ['[unclosed', 'not valid YAML'],
  [`a: ${'b'.repeat(263_000)}`, 'larger than 256 KiB'],
  ['metadata: {labels: {}}', 'have no effect'],
])('the patch %# gets a warning', (text, words) => {
  expect(patchWarnings([text], 'cluster')).toEqual([expect.stringContaining(words)]);
});

test.each([
  [Array(33).fill('{}'), 'more than 32 patches'],
  [Array(2).fill(`# ${'b'.repeat(132_000)}`), 'together they are larger than 256 KiB'],
  [Array(2).fill(`a: &a ${'b'.repeat(2000)}\nb: [${'*a,'.repeat(70)}]`), 'together they are larger than 256 KiB'],
  [Array(32).fill(`a: [${'1,'.repeat(400)}]`), 'patch 1 has more than 250 tokens'],
])('the patches together have limits: %#', (texts, words) => {
  expect(patchWarnings(texts, 'cluster')).toEqual([expect.stringContaining(words)]);
});

test('patches may carry ten certificate authorities, and that of a proxy', () => {
  const certificate = 'A'.repeat(3000);
  const specs = [
    { securityProfile: { customCATrustCertificates: Array(10).fill(certificate) } },
    { httpProxyConfig: { trustedCa: certificate } },
  ];
  const texts = specs.map((spec) => JSON.stringify({ spec }));
  expect(patcherOf(texts, 'cluster')({})).toEqual({ properties: Object.assign({}, ...specs) });
});
