import { describe, expect, it } from '@jest/globals';
import { baseAt, render } from './configs.ts';
import { documentsOf, patchConfig, Refusal } from './talosctl.ts';

/** A patch that sets `yaml` at a dotted path, which starts with a kind unless it is in the main document. */
function patchAt(path: string, yaml: string) {
  const [first, ...rest] = path.split('.');
  const nest = (keys) => keys.reduceRight((inner, key) => `{${key}: ${inner}}`, yaml);
  if (!first.endsWith('Config')) return nest([first, ...rest]);
  const name = /Volume|Rule|Extension|BGP|StaticPod/.test(first) ? 'name: a, ' : '';
  return `{apiVersion: v1alpha1, kind: ${first}, ${name}${nest(rest).slice(1)}`;
}

function valueIn(config, path: string) {
  const [first, ...rest] = path.split('.');
  return rest.reduce((value, key) => value?.[key], config.ofKind(first) ?? config.main[first]);
}

const base = baseAt('v1.12');
const INTERFACES = 'machine.network.interfaces';
const FREE_FORM = 'machine.kubelet.extraConfig';

// prettier-ignore
const RULES: [rule: string, path: string, patches: string[], result: unknown][] = [
  ['maps merge by key', 'machine.sysctls', ['{a: b, c: d}', '{c: e}'], { a: 'b', c: 'e' }],
  ['text keeps its spelling', 'machine.env', ['{a: true, b: 010, c: 1.10}'], { a: 'true', b: '010', c: '1.10' }],
  ['yes is true', 'machine.install.wipe', ['yes'], true],
  ['false overwrites', 'machine.features.kubePrism.enabled', ['false'], false],
  ['zero and null do not overwrite', 'machine.features.kubePrism.port', ['0', 'null'], 7445],
  ['zero overwrites where it is a setting', 'ZswapConfig.maxPoolPercent', ['20', '0'], 0],
  ['a zero duration does not overwrite', 'machine.time.bootTimeout', ['5s', '0s'], '5s'],
  ['empty text only sets a new key', 'machine.env', ['{a: b}', '{a: "", c: ""}'], { a: 'b', c: '' }],
  ['permissions are octal', 'machine.files', ['[{permissions: 0644}]'], [{ content: '', op: '', path: '', permissions: 420 }]],
  ['lists append', 'machine.certSANs', ['[a, b]', '[]', '[a]'], ['a', 'b', 'a']],
  ['free-form values merge', FREE_FORM, ['{a: {b: [1]}}', '{a: {b: [2], c: x}}'], { a: { b: [1, 2], c: 'x' } }],
  ['pod subnets replace', 'cluster.network.podSubnets', ['[10.1.0.0/16]'], ['10.1.0.0/16']],
  ['an empty list empties subnets', 'cluster.network.serviceSubnets', ['[]'], []],
  ['the audit policy replaces', 'cluster.apiServer.auditPolicy', ['{kind: Policy}'], { kind: 'Policy' }],
  ['ports replace', 'NetworkRuleConfig.portSelector', ['{ports: [1], protocol: tcp}', '{ports: [2-3]}'], { ports: ['2-3'], protocol: 'tcp' }],
  ['interfaces merge by name', INTERFACES, ['[{interface: a, mtu: 1}]', '[{interface: b}, {interface: a, dhcp: true}]'], [{ interface: 'a', mtu: 1, dhcp: true }, { interface: 'b' }]],
  ['interfaces merge by selector', INTERFACES, ['[{deviceSelector: {driver: a}}]', '[{deviceSelector: {driver: a}, mtu: 1}]'], [{ deviceSelector: { driver: 'a' }, mtu: 1 }]],
  ['physical selectors never match', INTERFACES, Array(2).fill('[{deviceSelector: {physical: true}}]'), Array(2).fill({ deviceSelector: { physical: true } })],
  ['VLANs merge by id', INTERFACES, ['[{interface: a, vlans: [{vlanId: 1}]}]', '[{interface: a, vlans: [{vlanId: 1, mtu: 9}]}]'], [{ interface: 'a', vlans: [{ vlanId: 1, mtu: 9, routes: [] }] }]],
  ['admission plugins merge by name', 'cluster.apiServer.admissionControl', ['[{name: PodSecurity, configuration: {exemptions: {namespaces: [a]}}}]'], [{ name: 'PodSecurity', configuration: expect.objectContaining({ exemptions: expect.objectContaining({ namespaces: ['kube-system', 'a'] }) }) }]],
  ['extension files merge by path', 'ExtensionServiceConfig.configFiles', ['[{mountPath: /a, content: b}]', '[{mountPath: /a, content: c}]'], [{ mountPath: '/a', content: 'c' }]],
  ['omitting minSize or match erases it, unlike maxSize', 'UserVolumeConfig.provisioning', ['{minSize: 1GB, maxSize: 2GB, diskSelector: {match: system_disk}}', '{grow: true}'], { maxSize: '2GB', grow: true }],
  ['delete removes a field', 'machine.features.kubePrism', ['{$patch: delete}'], undefined],
  ['delete of an unset field does nothing', 'machine.install.disk', ['{$patch: delete}'], undefined],
  ['delete removes a map key', 'machine.env', ['{a: b, c: d}', '{a: {$patch: delete}}'], { c: 'd' }],
  ['delete picks the first item by its first key', INTERFACES, ['[{interface: a, dummy: true}, {interface: b}]', '[{$patch: delete, interface: a, mtu: 5}]'], [{ interface: 'b' }]],
  ['delete runs before the rest', INTERFACES, ['[{interface: a, mtu: 1}]', '[{interface: a}, {interface: a, $patch: delete}]'], [{ interface: 'a' }]],
];

// prettier-ignore
const REFUSALS: [rule: string, path: string, patches: string[], message: string][] = [
  ['a change of type in a free-form value', FREE_FORM, ['{a: b}', '{a: [c]}'], 'cannot merge a list into a string'],
  ['null over a free-form value', FREE_FORM, ['{a: b}', '{a: null}'], 'null cannot replace'],
  ['$patch: replace', 'machine.install', ['{$patch: replace}'], 'can only be "delete"'],
  ['delete of an absent map key', 'machine.nodeLabels', ['{a: {$patch: delete}}'], 'nothing to delete'],
  ['delete under an unset parent', 'machine.time.servers', ['{$patch: delete}'], 'nothing to delete'],
  ['delete of an absent item', INTERFACES, ['[{interface: a}]', '[{interface: b, $patch: delete}]'], 'no item has'],
  ['delete inside an item', INTERFACES, ['[{interface: a, mtu: 1}]', '[{interface: a, mtu: {$patch: delete}}]'], 'inside a list item'],
  ['delete inside a deleted item', INTERFACES, ['[{interface: a}]', '[{interface: a, mtu: {$patch: delete}, $patch: delete}]'], 'inside a list item'],
  ['a duration with no unit', 'machine.time.bootTimeout', ['0'], 'must be a duration'],
  ['an endpoint with no port', 'KubeSpanEndpointsConfig.extraAnnouncedEndpoints', ['[192.0.2.1]'], 'and a port'],
];

// prettier-ignore
const NEWER_RULES: [path: string, patches: string[], result: unknown][] = [
  ['KubeletConfig.extraArgs', ['{a: [b, c], d: e}', '{a: [f], d: [g]}'], { a: ['f'], d: ['g'] }],
  ['ImageVerificationConfig.rules', ['[{image: a, skip: true}, {image: b}]', '[{image: a, deny: true}]'], [{ image: 'a', deny: true }, { image: 'b' }]],
  ['KubeNetworkConfig.podSubnets', ['[10.1.0.0/16]'], ['10.1.0.0/16']],
  ['KubeNetworkConfig.serviceSubnets', ['[10.2.0.0/16]'], ['10.2.0.0/16']],
  ['BGPInstanceConfig.advertise', ['[a]', '[b]'], ['b']],
  ['BGPInstanceConfig.importRoutes', ['[{bgpInstance: a}]', '[{bgpInstance: b}]'], [{ bgpInstance: 'b' }]],
  ['BGPInstanceConfig.neighbors', ['[{link: a}]', '[{link: b}]'], [{ link: 'b' }]],
  ...[
    'KubeAuditPolicyConfig.configuration', 'KubeAuthenticationConfig.configuration',
    'KubeCredentialProviderConfig.configuration', 'KubeStaticPodConfig.pod', 'CRIBaseRuntimeSpecConfig.overrides',
  ].map((path): [string, string[], unknown] => [path, ['{a: 1}', '{b: 2}'], { b: 2 }]),
];

describe('as in talosctl', () => {
  it.each(RULES)('%s', async (_, path, values, result) => {
    const patches = values.map((yaml) => patchAt(path, yaml));
    const ours = render(base, patches);
    expect(valueIn(ours, path)).toEqual(result);
    expect(ours.documents).toEqual(documentsOf(await patchConfig(render(base).text, patches)));
  });

  it.each(REFUSALS)('%s is refused', async (_, path, values, message) => {
    const patches = values.map((yaml) => patchAt(path, yaml));
    expect(() => render(base, patches)).toThrow(message);
    await expect(patchConfig(render(base).text, patches)).rejects.toThrow(Refusal);
  });

  it('documents match by kind and name, append otherwise, and can be deleted', async () => {
    const document = (fields) => `{apiVersion: v1alpha1, kind: NetworkRuleConfig, ${fields}}`;
    const rule = (name, subnet) =>
      document(`name: ${name}, portSelector: {protocol: tcp}, ingress: [{subnet: ${subnet}}]`);
    const patches = [
      ['a', 'b', 'c'].map((name) => rule(name, '10.0.0.0/8')).join('\n---\n'),
      rule('c', '192.0.2.0/24'),
      document('name: a, $patch: delete'),
    ];
    const { documents } = render(base, patches);
    expect(documents.slice(2).map(({ name, ingress }) => [name, ingress])).toEqual([
      ['b', [{ subnet: '10.0.0.0/8' }]],
      ['c', [{ subnet: '192.0.2.0/24' }]],
    ]);
    expect(documents).toEqual(documentsOf(await patchConfig(render(base).text, patches)));
  });
});

describe('in versions newer than talosctl', () => {
  it.each(NEWER_RULES)('%s is replaced', (path, values, result) => {
    const patches = values.map((yaml) => patchAt(path, yaml));
    expect(valueIn(render(baseAt('v1.14'), patches), path)).toEqual(result);
  });
});
