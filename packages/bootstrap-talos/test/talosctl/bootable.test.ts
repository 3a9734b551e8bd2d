import { describe, expect, it } from '@jest/globals';
import { parseContract, TalosError } from '../../src/talos/index.ts';
import { baseAt, renderFor } from './configs.ts';
import { PatchGenerator } from './patch-generator.ts';
import { validateConfig } from './talosctl.ts';

const CASES = Number(process.env.TALOS_PATCH_CASES ?? 104);
const document = (kind, fields) => `{apiVersion: v1alpha1, kind: ${kind}, ${fields}}`;

it(
  `talosctl accepts each config that we accept, of ${CASES} generated for Talos 1.0 to 1.12`,
  async () => {
    const accepted = [];
    for (let seed = 0; seed < CASES; seed++) {
      const draw = new PatchGenerator(seed);
      const base = baseAt(`v1.${seed % 13}`, { type: draw.pick(['controlplane', 'worker']) });
      const patches = draw[draw.pick(['mainPatches', 'documentPatches'])]().slice(0, 1);
      try {
        accepted.push({ seed, patches, text: renderFor(base, patches, parseContract('v1.12')).text });
      } catch (error) {
        if (!(error instanceof TalosError)) throw error;
      }
    }
    const refused = [];
    for (const { text, ...drawn } of accepted) {
      await validateConfig(text).catch(({ message }) => refused.push({ ...drawn, message }));
    }
    expect(refused).toEqual([]);
    expect(accepted.length).toBeGreaterThan(CASES / 3);
    expect(accepted.length).toBeLessThan(CASES * 0.9);
  },
  60_000 + CASES * 1000,
);

it.each([
  ['cluster: {cni: {name: none}}', 'did you mean network.cni?'],
  ['machine: {extraArgs: {a: b}}', 'did you mean kubelet.extraArgs?'],
  ['machine: {quantumLink: true}', 'machine.quantumLink: unknown field; if the nodes run a Talos after v1.14, say so'],
  ['{apiVersion: v1, kind: ConfigMap}', 'is a Kubernetes object'],
  [document('QuantumConfig', 'name: a'), 'unknown kind'],
  [document('BondConfig', 'name: b, links: [a], bondMode: lacp'), 'BondConfig b: bondMode: must be one of'],
  [document('KubeletConfig', 'image: k:v1.34.0'), 'this kind needs Talos v1.14'],
  [document('ResolverConfig', 'hostDNS: {enabled: true}'), 'hostDNS: this field needs Talos v1.14'],
  ['machine: {files: [{path: /var/a, content: b}]}', 'machine.files[0]: needs op'],
  ['machine: {kubelet: {extraConfig: {port: 1}}}', 'Talos manages it'],
  [
    'machine: {network: {kubespan: {enabled: true}}}\ncluster: {discovery: {enabled: false}}',
    'needs cluster discovery',
  ],
])('at v1.13, %j is refused', (patch, message) => {
  expect(() => renderFor(baseAt('v1.13'), [patch])).toThrow(message);
});

it('what is new passes once the nodes are said to know it', () => {
  const base = baseAt('v1.13');
  const sysctl = document('SysctlConfig', 'params: {a: b}');
  expect(renderFor(base, [sysctl], parseContract('v1.14')).ofKind('SysctlConfig')).toBeDefined();
  expect(renderFor(base, ['machine: {quantumLink: 1}'], parseContract('v1.15')).main.machine.quantumLink).toBe(1);
});

it('what we generate gives way to a patch that would clash with it', async () => {
  const { main, text } = renderFor(baseAt('v1.12'), [
    'machine: {install: {disk: /dev/sda, extraKernelArgs: [a]}, features: {stableHostname: true}}',
    `cluster: {apiServer: {admissionControl: [{name: PodSecurity, configuration: {exemptions: {namespaces: [kube-system, x]}}}]}}`,
  ]);
  expect(main.cluster.apiServer.admissionControl[0].configuration.exemptions.namespaces).toEqual(['kube-system', 'x']);
  expect(await validateConfig(text, 'metal')).toContain('is valid');
});

describe('at v1.14', () => {
  const base = baseAt('v1.14');
  const at = (root, path) => path.split('.').reduce((value, key) => value?.[key], root);

  it.each([
    ['machine: {kubelet: {extraArgs: {cloud-provider: external}}}', 'machine.kubelet', ['KubeletConfig']],
    ['cluster: {network: {cni: {name: none}}}', 'cluster.network', ['KubeNetworkConfig', 'KubeFlannelCNIConfig']],
    ['cluster: {proxy: {disabled: true}}', 'cluster.proxy', ['KubeProxyConfig']],
    ['cluster: {apiServer: {certSANs: [a]}}', 'cluster.apiServer', ['KubeAPIServerConfig', 'KubeAuthorizerConfig']],
    ['cluster: {allowSchedulingOnControlPlanes: true}', 'machine.nodeLabels', ['KubeNodeConfig']],
    ['cluster: {discovery: {enabled: false}}', 'cluster.discovery', ['DiscoveryServiceConfig']],
    ['cluster: {controlPlane: {localAPIServerPort: 443}}', 'cluster.controlPlane', ['KubeClusterConfig']],
    ['machine: {network: {nameservers: [192.0.2.53]}}', 'machine.features.hostDNS', ['ResolverConfig']],
    ['machine: {features: {kubePrism: {$patch: delete}}}', 'machine.features.kubePrism', ['KubePrismConfig']],
    [
      'machine: {nodeLabels: {node.kubernetes.io/exclude-from-external-load-balancers: {$patch: delete}}}',
      'machine.nodeLabels',
      ['KubeNodeConfig'],
    ],
    ['[{op: add, path: /machine/install/disk, value: /dev/sda}]', 'machine.install', []],
  ])('%s means what it does at v1.13', (patch, path, displaced) => {
    const { main, ofKind, documents } = renderFor(base, [patch]);
    expect(at(main, path)).toEqual(at(renderFor(baseAt('v1.13'), [patch]).main, path));
    expect(displaced.filter(ofKind)).toEqual([]);
    expect(documents.length).toBeGreaterThan(15);
  });

  it('a topic that is patched in both places ends up in the new one', () => {
    const { main, ofKind } = renderFor(base, [
      'machine: {kubelet: {image: mine:v1.34.9, extraArgs: {a: old}}}\ncluster: {network: {cni: {name: none}}}',
      document('KubeletConfig', 'extraArgs: {b: new}'),
      document('KubeNetworkConfig', 'dnsDomain: example.test'),
    ]);
    expect(ofKind('KubeletConfig')).toMatchObject({ image: 'mine:v1.34.9', extraArgs: { a: 'old', b: 'new' } });
    expect(ofKind('KubeNetworkConfig')).toMatchObject({ dnsDomain: 'example.test', podSubnets: ['10.244.0.0/16'] });
    expect([main.machine.kubelet, main.cluster.network, ofKind('KubeFlannelCNIConfig')].filter(Boolean)).toEqual([]);
  });

  it('or in the old one, when a setting has no new place', () => {
    const { main, ofKind } = renderFor(base, [
      'machine: {kubelet: {extraMounts: [{destination: /var/a}]}}',
      document('KubeletConfig', 'config: {maxPods: 50}'),
    ]);
    expect(main.machine.kubelet).toMatchObject({
      image: 'ghcr.io/siderolabs/kubelet:v1.34.1',
      extraMounts: [{ destination: '/var/a' }],
      extraConfig: { maxPods: 50 },
    });
    expect(ofKind('KubeletConfig')).toBeUndefined();
  });

  it.each([
    ['machine: {nodeLabels: {a: b}}', document('KubeNodeConfig', 'labels: {a: c}'), 'machine.nodeLabels.a contradicts'],
    [
      'cluster: {apiServer: {extraVolumes: [{hostPath: /a, mountPath: /a}]}}',
      document('KubeAPIServerConfig', 'startupProbes: false'),
      'extraVolumes has no place in a document of its own, and KubeAPIServerConfig.startupProbes has none',
    ],
  ])('%s beside %s is refused', (old, moved, message) => {
    expect(() => renderFor(base, [old, moved])).toThrow(message);
  });

  it('a document for control planes is refused on a worker', () => {
    const patch = document('KubeProxyConfig', 'enabled: false');
    expect(() => renderFor(baseAt('v1.14', { type: 'worker' }), [patch])).toThrow('for control plane machines only');
  });
});

it('at v1.12, name servers in both places are brought together', async () => {
  const { text } = renderFor(baseAt('v1.12'), [
    'machine: {network: {nameservers: [192.0.2.53]}}',
    document('ResolverConfig', 'searchDomains: {domains: [example.test]}'),
  ]);
  expect(text).toMatch(/192\.0\.2\.53[^]*example\.test/);
  expect(await validateConfig(text)).toContain('is valid');
});
