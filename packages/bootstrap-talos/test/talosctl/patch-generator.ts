import { stringify } from 'yaml';
import { KINDS, MAIN_DOCUMENT } from '../../src/talos/schema/kinds.ts';

// Field names and types come from our schema, so talosctl checks those too. Merge rules never do.
const KINDS_OF_TALOSCTL = `Bond Bridge DHCPv4 DHCPv6 DummyLink Ethernet EventSink ExistingVolume ExtensionService
  HCloudVIP Hostname KmsgLog KubeSpanEndpoints Layer2VIP LinkAlias Link NetworkDefaultAction NetworkRule OOM
  PCIDriverRebind RawVolume RegistryAuth RegistryMirror RegistryTLS Resolver SideroLink StaticHost SwapVolume TimeSync
  TrustedRoots UserVolume VLAN Volume WatchdogTimer Wireguard Zswap`.split(/\s+/);

const NEWER_THAN_TALOSCTL = new RegExp(
  `(?:${[
    'kubeNetworkPoliciesEnabled|BondConfig.primary|ignoreRoutes|ResolverConfig.hostDNS|nameservers.protocol',
    'tlsServerName|useNTS|disableAccessTime|secure|scrub|trim|allowDiscards|xfs|strictCgroupClassOrdering',
    '^VolumeConfig.filesystem|^(?:User)?VolumeConfig.mount',
  ].join('|')})$`,
);

/** Fields that Talos parses further than their type says. The first match counts. */
const TEXT_BY_PATH: [RegExp, string[]][] = [
  [/^cluster.token$/, ['abcdef.0123456789abcdef']],
  [/EventSinkConfig.endpoint|WireguardConfig.peers.endpoint/, ['192.0.2.9:80', '192.0.2.8:81']],
  [/(?:endpoint|url|apiUrl)$/, ['https://a.example:6443', 'tcp://192.0.2.7:514']],
  [/LinkAliasConfig.selector.match/, ['link.type == 1', 'true']],
  [/\.match$/, ['system_disk', '!system_disk']],
  [/triggerExpression/, ['true', 'false']],
  [/RankingExpression/, ['1.5', '2.5']],
  [/Config.hardwareAddr|duidRaw/, ['02:00:00:00:00:01', '02:00:00:00:00:02']],
  [/diskSelector.size/, ['4GB', '>= 1TB']],
  [/diskSelector.type/, ['ssd', 'nvme']],
  [/\.table$/, ['100', '101']],
  [/clientIdentifier/, ['mac', 'duid']],
  [/wakeOnLan/, ['magic', 'unicast']],
  [/portSelector.protocol/, ['tcp', 'udp']],
  [/Config.encryption.provider/, ['luks2']],
  [/filesystem.type/, ['xfs', 'ext4']],
  [/volumeType/, ['partition', 'directory']],
  [/vlanMode/, ['802.1q', '802.1ad']],
  [/bondMode/, ['802.3ad', 'active-backup']],
  [/BondConfig.xmitHashPolicy/, ['layer2', 'layer3+4']],
  [/BondConfig.arpValidate/, ['none', 'active']],
  [/BondConfig.arpAllTargets/, ['any', 'all']],
  [/BondConfig.lacpRate/, ['slow', 'fast']],
  [/BondConfig.failOverMac/, ['none', 'active']],
  [/BondConfig.adSelect/, ['stable', 'count']],
  [/BondConfig.adLACPActive/, ['on', 'off']],
  [/BondConfig.primaryReselect/, ['always', 'better']],
  [/\.(?:name|interface|mountPath|busPath|driver)$/, ['a', 'a', 'b']],
];

const VALUES_BY_TYPE: [RegExp, unknown[]][] = [
  [/true or false/, [true, false, 'plain:yes', 'plain:off']],
  [/whole number/, [0, 1, 1, 2, 'plain:010', 'plain:0x10']],
  [/prefix length/, ['10.0.0.0/8', '2001:db8::/32']],
  [/and a port/, ['192.0.2.5:51820', '[2001:db8::5]:51820']],
  [/IP address/, ['192.0.2.5', '2001:db8::5']],
  [/a size/, ['10GiB', '2GB']],
  [/duration/, ['5s', '90s', '1h', '1.5ms', '0s']],
  [/base64/, ['YQ==', 'Yg==', '']],
  [/a port/, [80, '80-90', '443']],
  [/stable/, ['stable', 'off']],
  [/accept/, ['accept', 'block']],
  [/text/, ['x', 'y', '', 'two\nlines\n', 'a: b #c', 'plain:true', 'plain:010', 'plain:1.10', 'no', 'é✓']],
];

/** The subtrees that users patch most, and those with rules of their own. */
const FOCUSES = [
  ...['machine.network.interfaces', 'machine.network.interfaces.vlans', 'machine.kubelet', 'machine.nodeLabels'],
  ...['machine.kubelet.extraConfig', 'machine.features', 'machine.install', 'machine.registries', 'cluster.network'],
  ...['cluster.apiServer.admissionControl', 'cluster.apiServer.auditPolicy', 'cluster.discovery', 'cluster.apiServer'],
];
const PICKING_FIELD = /^(?:name|interface|vlanId|mountPath)$/;

/** Draws series of patches that aim at one part of a config, so that they meet each other. */
export class PatchGenerator {
  #state: number;
  #focus: string[] = [];

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x9e3779b1);
  }

  #random() {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }

  chance(odds: number) {
    return this.#random() < odds;
  }

  pick<T>(options: readonly T[]) {
    return options[Math.floor(this.#random() * options.length)];
  }

  #some<T>(make: () => T, counts = [1, 2, 2, 3]) {
    return Array.from({ length: this.pick(counts) }, make);
  }

  mainPatches() {
    const section = this.pick(['machine', 'cluster']);
    const anywhere = `${section}.${this.pick([...MAIN_DOCUMENT.fields.get(section).fields.keys()])}`;
    this.#focus = (this.chance(0.5) ? anywhere : this.pick(FOCUSES)).split('.');
    return this.#some(() => toYaml(this.#fields(MAIN_DOCUMENT, [])));
  }

  documentPatches(kind = `${this.pick(KINDS_OF_TALOSCTL)}Config`) {
    const type = KINDS.get(kind);
    this.#focus = [];
    const name = () => type.fields.has('name') && { name: this.pick(['a', 'a', 'a', 'b']) };
    const body = () => (this.chance(0.04) ? { $patch: 'delete' } : this.#fields(type, [kind]));
    return this.#some(() => toYaml({ ...body(), apiVersion: 'v1alpha1', kind, ...name() }), [2, 2, 3]);
  }

  jsonPatches() {
    const targets: [string, unknown][] = [
      ['/machine/install/disk', '/dev/vda'],
      ['/machine/kubelet/extraArgs', { 'a/b': 'c' }],
      ['/machine/kubelet/extraArgs/a~1b', 'd'],
      ['/machine/network', { hostname: 'node' }],
      ['/machine/features/rbac', true],
      ['/cluster/extraManifests', ['m']],
      ['/cluster/extraManifests/-', 'n'],
      ...['-', '0', '1', '-1', '-2', 'x'].map((at): [string, unknown] => [`/cluster/network/podSubnets/${at}`, 'p']),
    ];
    const operation = () => {
      const [path, value] = this.pick(targets);
      const op = this.pick(['add', 'add', 'add', 'add', 'replace', 'replace', 'remove', 'test', 'copy', 'move']);
      if (op !== 'copy' && op !== 'move') return { op, path, value };
      const from = this.pick(['/cluster/network/dnsDomain', '/cluster/network/serviceSubnets/0', '/machine/absent']);
      return { op, from, path: typeof value === 'string' ? path : '/machine/install/image' };
    };
    const list = () => this.#some(operation, [1, 1, 2]);
    const patches = this.#some(() => (this.chance(0.5) ? JSON.stringify(list()) : stringify(list())), [1, 1, 2]);
    return this.chance(0.3) ? [...patches, ...this.mainPatches().slice(0, 1)] : patches;
  }

  #fields(type, path: string[]) {
    const names = [...type.fields.keys()].filter((name) => !NEWER_THAN_TALOSCTL.test([...path, name].join('.')));
    const focus = this.#focus[path.length];
    const isChosen = (name) =>
      PICKING_FIELD.test(name) ? this.chance(0.85) : this.chance(focus ? 0 : Math.min(0.6, 3 / names.length));
    const chosen = names.filter((name) => name === focus || isChosen(name));
    return Object.fromEntries(chosen.map((name) => [name, this.#value(type.fields.get(name), [...path, name])]));
  }

  #value(type, path: string[]) {
    if (this.chance(0.025)) return { $patch: 'delete' };
    if (this.chance(0.02)) return null;
    if (this.chance(0.004)) return this.pick([[['nested']], { $patch: 'replace' }]);
    if (type.form === 'object') return this.#fields(type, path);
    if (type.form === 'list') return this.#some(() => this.#item(type.item, path), [0, 1, 1, 1, 2]);
    if (type.form === 'any') return this.#untyped(path.at(-1));
    if (type.form === 'map') {
      const keys = this.#some(() => this.pick(['text', 'number', 'list', 'map']), [0, 1, 2, 3]);
      return Object.fromEntries(keys.map((key) => [key, this.#value(type.value, [...path, key])]));
    }
    const byPath = type.expected === 'text' && TEXT_BY_PATH.find(([pattern]) => pattern.test(path.join('.')));
    return this.pick((byPath || VALUES_BY_TYPE.find(([pattern]) => pattern.test(type.expected)))[1]);
  }

  #item(type, path: string[]) {
    const item = this.#value(type, path);
    return type.form === 'object' && this.chance(0.06) ? { ...item, $patch: 'delete' } : item;
  }

  #untyped(key: string) {
    const form = this.chance(0.1) ? this.pick(['text', 'number', 'list', 'map']) : key;
    if (form === 'list') return this.pick([[], ['x'], [1, { y: 2 }]]);
    if (form === 'map') return this.pick([{}, { x: 1 }, { x: 0, y: ['z'] }, { on: true }, { on: false }]);
    return this.pick(form === 'number' ? [0, 1, 2, 1.5, 'plain:010'] : ['x', '', 'plain:yes', '1']);
  }
}

function toYaml(document) {
  return stringify(document, { version: '1.1', aliasDuplicateObjects: false }).replaceAll('plain:', '');
}
