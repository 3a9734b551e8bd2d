import { isJsonObject, isList } from '@pentad/shared-runtime/data';
import { fromBase64, toBase64 } from '../pem.ts';

/** One setting, with a place in the main document and another in a document of its own. Paths are dotted. */
export interface Move {
  old: string;
  kind: string;
  /** Of the document. With `*`, each item of the old list is a document of the item's name. */
  name?: string;
  /** Empty: the whole document. */
  path: string;
  /** Answers `undefined` for a value that the other place cannot hold. */
  toNew?: (value: unknown) => unknown;
  toOld?: (value: unknown) => unknown;
}

/** Settings that Talos wants either all in the main document, or all in these kinds. */
export interface Topic {
  old: readonly string[];
  kinds: readonly string[];
  moves: readonly Move[];
}

type Place = string | Pick<Move, 'path' | 'toNew' | 'toOld'>;

const negated = (path: string): Place => ({ path, toNew: (value) => !value, toOld: (value) => !value });
const same = (...names: string[]): Record<string, Place> => Object.fromEntries(names.map((name) => [name, name]));
const eachOf = (change: (item: unknown) => unknown) => (value: unknown) => {
  const items = isList(value) ? value.map(change) : [undefined];
  return items.includes(undefined) ? undefined : items;
};
const decoded = (value: unknown): unknown => (typeof value === 'string' ? fromBase64(value) : undefined);
const encoded = (value: unknown): unknown => (typeof value === 'string' ? toBase64(value) : undefined);
const pem = (path: string): Place => ({ path, toNew: decoded, toOld: encoded });
const soleField = (name: string) => (item: unknown) =>
  isJsonObject(item) && Object.keys(item).length === 1 ? item[name] : undefined;

function moves(parent: string, kind: string, places: Record<string, Place>): Move[] {
  return Object.entries(places).map(([field, place]) => ({
    old: `${parent}.${field}`,
    kind,
    ...(typeof place === 'string' ? { path: place } : place),
  }));
}

/** `old` lists the parents that Talos refuses whole. Without it, only the moved fields clash. */
function topic(list: Move[], { old, kinds = [] }: { old?: string[]; kinds?: string[] } = {}): Topic {
  return {
    old: old ?? list.map((move) => move.old),
    kinds: [...new Set([...list.map(({ kind }) => kind), ...kinds])],
    moves: list,
  };
}

function component(name: 'controllerManager' | 'scheduler', kind: string, own: string[] = []): Topic {
  const list = [
    ...moves(`cluster.${name}`, kind, same('image', 'extraArgs', 'env', 'resources', ...own)),
    ...moves(`machine.controlPlane.${name}`, kind, { disabled: negated('enabled') }),
  ];
  return topic(list, { old: [`cluster.${name}`, `machine.controlPlane.${name}`] });
}

const authority = (old: string, kind: string): Move[] =>
  moves(old, kind, { crt: pem('issuingCA.cert'), key: pem('issuingCA.key') });

export const TOPICS: readonly Topic[] = [
  // Empty before 1.14, but a JSON patch may add to it.
  topic([], { old: ['machine.network'] }),
  topic(
    moves('machine', 'KubeNodeConfig', {
      ...{ nodeLabels: 'labels', nodeAnnotations: 'annotations', nodeTaints: 'taints' },
      ...{ 'kubelet.nodeIP': 'nodeIP', 'kubelet.registerWithFQDN': 'registerWithFQDN' },
      'kubelet.skipNodeRegistration': 'skipNodeRegistration',
    }),
    {
      old: [
        ...['machine.nodeLabels', 'machine.nodeAnnotations', 'machine.nodeTaints', 'machine.kubelet.nodeIP'],
        ...['machine.kubelet.registerWithFQDN', 'machine.kubelet.skipNodeRegistration'],
        ...['cluster.allowSchedulingOnControlPlanes', 'cluster.allowSchedulingOnMasters'],
      ],
    },
  ),
  topic(
    [
      ...moves('machine.kubelet', 'KubeletConfig', {
        ...same('image', 'extraArgs', 'clusterDNS', 'defaultRuntimeSeccompProfileEnabled'),
        extraConfig: 'config',
      }),
      ...moves('machine.kubelet', 'KubeCredentialProviderConfig', { credentialProviderConfig: 'configuration' }),
    ],
    { old: ['machine.kubelet'] },
  ),
  topic(
    [
      ...moves('cluster.apiServer', 'KubeAPIServerConfig', {
        ...same('image', 'extraArgs', 'env', 'resources'),
        certSANs: 'certExtraSANs',
      }),
      ...moves('cluster.controlPlane', 'KubeAPIServerConfig', { localAPIServerPort: 'apiPort' }),
      ...moves('cluster.apiServer', 'KubeAuditPolicyConfig', { auditPolicy: 'configuration' }),
      { old: 'cluster.apiServer.admissionControl', kind: 'KubeAdmissionControlConfig', name: '*', path: '' },
      { old: 'cluster.apiServer.authorizationConfig', kind: 'KubeAuthorizerConfig', name: '*', path: '' },
    ],
    { old: ['cluster.apiServer', 'cluster.controlPlane.localAPIServerPort'], kinds: ['KubeAuthenticationConfig'] },
  ),
  component('controllerManager', 'KubeControllerManagerConfig'),
  component('scheduler', 'KubeSchedulerConfig', ['config']),
  topic(
    moves('cluster.proxy', 'KubeProxyConfig', { ...same('image', 'mode', 'extraArgs'), disabled: negated('enabled') }),
    { old: ['cluster.proxy'] },
  ),
  topic(moves('cluster.coreDNS', 'KubeCoreDNSConfig', { image: 'image', disabled: negated('enabled') }), {
    old: ['cluster.coreDNS'],
  }),
  topic(
    [
      ...moves('cluster.network', 'KubeNetworkConfig', same('dnsDomain', 'podSubnets', 'serviceSubnets')),
      ...moves('cluster.network.cni.flannel', 'KubeFlannelCNIConfig', same('extraArgs', 'kubeNetworkPoliciesEnabled')),
    ],
    { old: ['cluster.network'] },
  ),
  topic(moves('cluster', 'KubeClusterConfig', { clusterName: 'clusterName', 'controlPlane.endpoint': 'endpoint' }), {
    old: ['cluster.clusterName', 'cluster.controlPlane'],
  }),
  topic(authority('cluster.ca', 'KubeAPIServerCAConfig'), { old: ['cluster.ca', 'cluster.acceptedCAs'] }),
  topic(authority('cluster.aggregatorCA', 'KubeAggregatorCAConfig'), { old: ['cluster.aggregatorCA'] }),
  topic(moves('cluster.serviceAccount', 'KubeServiceAccountConfig', { key: pem('issuer.privateKey') }), {
    old: ['cluster.serviceAccount'],
  }),
  topic([], {
    old: ['cluster.secretboxEncryptionSecret', 'cluster.aescbcEncryptionSecret'],
    kinds: ['KubeEtcdEncryptionConfig'],
  }),
  // The old discovery settings need the identity in its old place too.
  topic(
    [
      ...moves('cluster', 'DiscoveryIdentityConfig', { id: 'clusterID', secret: 'clusterSecret' }),
      {
        old: 'cluster.discovery.registries.service.endpoint',
        kind: 'DiscoveryServiceConfig',
        name: 'default',
        path: 'endpoint',
      },
    ],
    { old: ['cluster.id', 'cluster.secret', 'cluster.discovery'] },
  ),
  topic(moves('machine.features.kubePrism', 'KubePrismConfig', same('port')), { old: ['machine.features.kubePrism'] }),
  topic(
    moves(
      'machine.features.kubernetesTalosAPIAccess',
      'KubeTalosAPIAccessConfig',
      same('allowedRoles', 'allowedKubernetesNamespaces'),
    ),
    { old: ['machine.features.kubernetesTalosAPIAccess'] },
  ),
  topic(
    moves('machine', 'ResolverConfig', {
      'network.nameservers': {
        path: 'nameservers',
        toNew: eachOf((address) => ({ address })),
        toOld: eachOf(soleField('address')),
      },
      'network.searchDomains': 'searchDomains.domains',
      'network.disableSearchDomain': 'searchDomains.disableDefault',
      'features.hostDNS': 'hostDNS',
    }),
  ),
  topic(
    moves('machine.time', 'TimeSyncConfig', {
      servers: 'ntp.servers',
      bootTimeout: 'bootTimeout',
      disabled: negated('enabled'),
    }),
  ),
  topic(moves('machine.network', 'KubeSpanConfig', { kubespan: '' })),
  topic(moves('machine', 'CRIBaseRuntimeSpecConfig', { baseRuntimeSpecOverrides: 'overrides' })),
  topic(moves('machine.features.imageCache', 'ImageCacheConfig', { localEnabled: 'local.enabled' })),
  topic(
    moves('machine.install', 'UnattendedInstallConfig', {
      image: 'installer.image',
      wipe: 'provisioning.wipe',
      disk: {
        path: 'provisioning.diskSelector.match',
        toNew: (disk) => `disk.dev_path == ${JSON.stringify(disk)}`,
        toOld: () => undefined,
      },
    }),
    { old: ['machine.install'] },
  ),
  ...['state', 'ephemeral'].map((volume) =>
    topic([
      {
        old: `machine.systemDiskEncryption.${volume}`,
        kind: 'VolumeConfig',
        name: volume.toUpperCase(),
        path: 'encryption',
      },
    ]),
  ),
];
