import { isList } from '@pentad/shared-runtime/data';
import {
  absolutePath,
  address,
  atMostOne,
  between,
  dnsName,
  exactly,
  field,
  has,
  hostAndPort,
  is,
  keys,
  kubernetesImage,
  labelKey,
  labelValue,
  matching,
  needs,
  needsAny,
  oneOf,
  pem,
  prefix,
  subnetFilter,
  taint,
  url,
  when,
  wireGuardKey,
  without,
  type Check,
  type Rules,
} from './checks.ts';
import {
  BOND_OPTIONS,
  bondMode,
  COMPONENT,
  RESOURCES,
  ENCRYPTION,
  hostDNS,
  kubeletConfig,
  KUBESPAN,
  talosRole,
  under,
} from './main-rules.ts';

const routingTable = matching('a number, main, local or default', /^(?:\d+|unspec|main|local|default)$/);
const hardwareAddr = matching('a MAC address', /^[\da-f]{2}(?:[:-][\da-f]{2})+$/i);
const LINK: Rules = { 'addresses.*': needs('address'), 'routes.*.table': routingTable, hardwareAddr };
const DHCP: Rules = {
  '': [
    when(is('clientIdentifier', 'duid'), needs('duidRaw')),
    when(is('clientIdentifier', 'mac', 'none', undefined), without('unless clientIdentifier is duid', 'duidRaw')),
  ],
  clientIdentifier: oneOf('none', 'mac', 'duid'),
  duidRaw: hardwareAddr,
};

const volumeName = matching('up to 34 letters, digits and hyphens', /^[A-Za-z\d-]{1,34}$/);
const sized = [needs('provisioning.diskSelector.match'), needsAny('provisioning.minSize', 'provisioning.maxSize')];
const volumeSelector = matching('an expression over volume and disk, without system_disk', /^(?![^]*\bsystem_disk\b)/);
const tenSeconds = matching('10s or more', /^(?![\d.]+[nuµm]s$|\d(?:\.\d*)?s$)/);

const sizesInOrder: Check = (provisioning) => {
  const [min = NaN, max = NaN] = ['minSize', 'maxSize'].map((name) => {
    const [, count, unit = '', binary] = /^([\d.]+) ?([kmgtpe]?)(i?)b?$/i.exec(String(field(provisioning, name))) ?? [];
    return Number(count) * (binary ? 1024 : 1000) ** ' kmgtpe'.indexOf(unit.toLowerCase());
  });
  return min > max ? 'has a minSize above its maxSize' : undefined;
};

const portsApart: Check = (ports) => {
  const ranges = (isList(ports) ? ports : []).map((range) => String(range).split('-').map(Number));
  const bounds = ranges.sort(([a = 0], [b = 0]) => a - b).map((range) => [range[0] ?? 0, range.at(-1) ?? 0] as const);
  const isBad = bounds.some(([low, high], index) => low > high || low <= (bounds[index - 1]?.[1] ?? -1));
  return isBad ? 'must be ranges that ascend and do not overlap' : undefined;
};

const subnetsFit: Check = (network) => {
  const [pods = [], services = []] = ['podSubnets', 'serviceSubnets']
    .map((name) => field(network, name))
    .filter(isList);
  const families = (subnets: unknown[]): number => new Set(subnets.map((each) => String(each).includes(':'))).size;
  if ([pods, services].some((subnets) => families(subnets) < subnets.length))
    return 'may have one subnet of each IP family';
  if (pods.length !== services.length) return 'needs as many podSubnets as serviceSubnets';
  const isTooSmall = pods.map(String).some((subnet) => {
    const perNode = subnet.includes(':')
      ? (field(network, 'nodeCIDRMaskSizeIPv6') ?? 64)
      : (field(network, 'nodeCIDRMaskSizeIPv4') ?? 24);
    return Number(subnet.split('/')[1]) > Number(perNode);
  });
  return isTooSmall ? "has a pod subnet that is smaller than one node's share of it" : undefined;
};

const ENCRYPTED: Rules = {
  provisioning: sizesInOrder,
  ...under('encryption', { ...ENCRYPTION, '': needs('provider', 'keys'), provider: oneOf('luks2') }),
  'encryption.keys.*.tpm.options.pcrs.*': between(0, 23),
};
const isType = (...types: unknown[]): ((volume: unknown) => boolean) => is('volumeType', ...types);
const AUTHORITY: Rules = { issuingCA: needs('cert', 'key'), 'issuingCA.*': pem, 'acceptedCAs.*': pem };
const enabledImage: Rules = { ...COMPONENT, '': when(is('enabled', true, undefined), needs('image')) };
const web: Check = url('https', 'http');

export const KIND_RULES: Record<string, Rules> = {
  BGPInstanceConfig: {
    '': needs('localASN'),
    routerID: address,
    routeSource: address,
    'importRoutes.*': needs('bgpInstance', 'prefixes'),
    'importRoutes.*.prefixes.*': prefix,
    'neighbors.*': [needsAny('address', 'link'), atMostOne('address', 'link')],
    'neighbors.*.address': address,
  },
  BlackholeRouteConfig: { name: prefix },
  BondConfig: { ...LINK, ...BOND_OPTIONS, '': needs('links', 'bondMode'), bondMode, adLACPActive: oneOf('on', 'off') },
  BridgeConfig: LINK,
  DHCPv4Config: DHCP,
  DHCPv6Config: DHCP,
  DummyLinkConfig: LINK,
  EthernetConfig: {
    'wakeOnLan.*': oneOf('phy', 'unicast', 'multicast', 'broadcast', 'magic', 'magicsecure', 'filter'),
  },
  HCloudVIPConfig: { '': needs('link', 'apiToken'), name: address },
  HTTPProbeConfig: { '': needs('url'), url: web },
  HostnameConfig: {
    '': needsAny('auto', 'hostname'),
    hostname: matching('a name whose first label has at most 63 characters', /^(?=.{1,253}$)[^.]{1,63}(?:\..*)?$/s),
  },
  KubeSpanConfig: KUBESPAN,
  Layer2VIPConfig: { '': needs('link'), name: address },
  LinkAliasConfig: { '': needs('selector.match') },
  LinkConfig: LINK,
  NetworkRuleConfig: {
    '': needs('portSelector.ports'),
    'portSelector.ports': portsApart,
    'portSelector.protocol': oneOf('tcp', 'udp', 'icmp', 'icmpv6'),
    'ingress.*': needs('subnet'),
  },
  ResolverConfig: {
    hostDNS: [hostDNS, when(is('enabled', false, undefined), without('unless it is enabled', 'resolveMemberNames'))],
    'nameservers.*': [
      needs('address'),
      when(is('protocol', 'DoT', 'DoH'), needs('tlsServerName')),
      when(is('protocol', 'Do53', undefined), without('over plain DNS', 'tlsServerName')),
    ],
    'nameservers.*.protocol': oneOf('Do53', 'DoT', 'DoH'),
  },
  RoutingRuleConfig: {
    '': needsAny('table', 'action'),
    name: matching('a priority', /^[1-9]\d{0,4}$/),
    table: routingTable,
    action: oneOf('unicast', 'blackhole', 'unreachable', 'prohibit'),
  },
  StaticHostConfig: { '': needs('hostnames'), name: address },
  TCPProbeConfig: { '': needs('endpoint'), endpoint: hostAndPort },
  TimeSyncConfig: { '': atMostOne('ntp', 'ptp') },
  VLANConfig: {
    ...LINK,
    '': needs('vlanID', 'parent'),
    vlanID: between(1, 4094),
    vlanMode: oneOf('802.1q', '802.1ad'),
  },
  VRFConfig: { ...LINK, '': needs('table'), table: routingTable },
  VethConfig: {
    ...LINK,
    '': [
      needs('peer.name'),
      (veth) => (field(veth, 'name') === field(veth, 'peer.name') ? 'needs a peer of another name' : undefined),
    ],
  },
  WireguardConfig: {
    ...LINK,
    '': needs('privateKey'),
    privateKey: wireGuardKey,
    listenPort: between(0, 65_535),
    ...under('peers.*', {
      '': needs('publicKey'),
      publicKey: wireGuardKey,
      presharedKey: wireGuardKey,
      endpoint: hostAndPort,
    }),
  },

  ExistingVolumeConfig: {
    '': needs('discovery.volumeSelector.match'),
    'discovery.volumeSelector.match': volumeSelector,
    name: volumeName,
  },
  ExternalVolumeConfig: { '': needs('filesystemType', 'mount.virtiofs.tag'), filesystemType: oneOf('virtiofs') },
  FilesystemScrubConfig: { interval: tenSeconds },
  LVMLogicalVolumeConfig: {
    '': [
      needs('provisioning.volumeGroup', 'provisioning.maxSize'),
      when(is('type', 'linear', 'raid0', undefined), without('for this type', 'mirrors')),
      when(is('type', 'linear', 'raid1', undefined), without('for this type', 'stripes')),
    ],
    type: oneOf('linear', 'raid0', 'raid1', 'raid10'),
    provisioning: sizesInOrder,
  },
  LVMVolumeGroupConfig: {
    '': needs('provisioning.volumeSelector.match'),
    'provisioning.volumeSelector.match': volumeSelector,
  },
  RAIDArrayConfig: {
    '': needs('provisioning.volumeSelector.match'),
    'provisioning.volumeSelector.match': volumeSelector,
    level: oneOf('raid1'),
    metadata: oneOf('1.0', '1.2'),
  },
  RawVolumeConfig: { ...ENCRYPTED, '': sized, name: volumeName },
  SwapVolumeConfig: { ...ENCRYPTED, '': sized, name: volumeName },
  UserVolumeConfig: {
    ...ENCRYPTED,
    '': [
      ...sized.map((check) => when(isType('partition', undefined), check)),
      when(isType('disk'), needs('provisioning.diskSelector.match')),
      when(
        isType('disk'),
        without('for a whole disk', 'provisioning.minSize', 'provisioning.maxSize', 'provisioning.grow'),
      ),
      when(isType('directory'), without('for a directory', 'provisioning', 'encryption', 'filesystem', 'mount')),
    ],
    name: volumeName,
    volumeType: oneOf('directory', 'disk', 'partition'),
    filesystem: when(is('type', 'ext4', 'btrfs'), without('outside xfs', 'projectQuotaSupport', 'xfs')),
    'filesystem.type': oneOf('xfs', 'ext4', 'btrfs'),
  },
  VolumeConfig: {
    ...ENCRYPTED,
    '': when(is('name', 'STATE'), without('for STATE', 'provisioning', 'mount', 'filesystem')),
    name: exactly('STATE', 'EPHEMERAL', 'IMAGECACHE', 'ETCD', 'CRI', 'KUBELET', 'LOG'),
  },
  ZswapConfig: { maxPoolPercent: between(0, 100) },

  ContainerConfig: {
    '': needs('image'),
    name: matching('lower-case letters, digits and hyphens', /^[a-z\d-]+$/),
    image: matching('an image reference', /^[\w./:@-]{2,}$/),
    'environment.*': matching('of the form KEY=value', /^[^=]+=/),
    'mounts.*': [needsAny('userVolume', 'tmpfs', 'hostPath'), atMostOne('userVolume', 'tmpfs', 'hostPath')],
    'mounts.*.*': needs('destination'),
    'mounts.*.*.destination': absolutePath,
    'security.profile': exactly('restricted', 'privileged'),
    'security.capabilities.*.*': matching('upper case, without CAP_', /^(?!CAP_)[A-Z_]+$/),
    'network.mode': exactly('none', 'host'),
    'resources.limits.cpu': matching('millicores, such as 1500m', /^[1-9]\d*m$/),
    'resources.limits.memory': matching('a size', /^[\d.]+ ?[a-z]{0,3}$/i),
    'dependsOn.paths.*': absolutePath,
    'dependsOn.networks.*': exactly('addresses', 'connectivity', 'hostname', 'etcfiles'),
  },
  EnvironmentConfig: { variables: keys(matching('a variable name', /^[A-Za-z_]\w*$/)) },
  ImageVerificationConfig: {
    'rules.*': [
      needs('image'),
      atMostOne('skip', 'deny', 'keyless', 'publicKey'),
      when((rule) => !field(rule, 'skip') && !field(rule, 'deny'), needsAny('keyless', 'publicKey')),
    ],
    'rules.*.keyless': [needs('issuer'), needsAny('subject', 'subjectRegex')],
    'rules.*.publicKey': needs('certificate'),
  },
  EventSinkConfig: { '': needs('endpoint'), endpoint: hostAndPort },
  ExtensionServiceConfig: {
    '': needsAny('configFiles', 'environment'),
    'configFiles.*': needs('content', 'mountPath'),
  },
  KmsgLogConfig: { '': needs('url'), url: url('tcp', 'udp') },
  RegistryAuthConfig: {
    '': atMostOne('username', 'auth', 'identityToken'),
  },
  RegistryMirrorConfig: { 'endpoints.*': needs('url'), 'endpoints.*.url': web },
  RegistryTLSConfig: { clientIdentity: needs('cert', 'key'), 'clientIdentity.*': pem, ca: pem },
  SideroLinkConfig: { '': needs('apiUrl'), apiUrl: url('https', 'grpc') },
  UnattendedInstallConfig: { '': needs('provisioning.diskSelector.match') },
  WatchdogTimerConfig: { '': needs('device'), timeout: tenSeconds },

  DiscoveryIdentityConfig: {
    '': needs('clusterID', 'clusterSecret'),
    clusterSecret: matching('32 bytes in base64', /^[A-Za-z\d+/]{43}=$/),
  },
  DiscoveryServiceConfig: { '': needs('endpoint'), endpoint: web },
  KubeAPIServerCAConfig: AUTHORITY,
  KubeAggregatorCAConfig: AUTHORITY,
  KubeAPIServerConfig: { ...COMPONENT, '': needs('image') },
  KubeFlannelCNIConfig: { ...RESOURCES, '': needs('backendType') },
  KubeAuthorizerConfig: {
    '': [
      needs('type'),
      when(is('type', 'Webhook'), needs('webhook')),
      when(has('webhook'), when(is('type', 'Node', 'RBAC'), without('for this type', 'webhook'))),
    ],
    type: exactly('Node', 'RBAC', 'Webhook'),
  },
  KubeClusterConfig: { '': needs('clusterName', 'endpoint'), endpoint: web },
  KubeControllerManagerConfig: enabledImage,
  KubeExternalManifestConfig: { '': needs('url'), url: web },
  KubeNetworkConfig: {
    '': [needs('podSubnets', 'serviceSubnets'), subnetsFit],
    dnsDomain: dnsName,
    'podSubnets.*': prefix,
    'serviceSubnets.*': prefix,
  },
  KubeNodeConfig: {
    'nodeIP.validSubnets.*': subnetFilter,
    ...{ labels: keys(labelKey), annotations: keys(labelKey), taints: keys(labelKey) },
    'labels.*': labelValue,
    'taints.*': taint,
  },
  KubePrismConfig: { '': needs('port'), port: between(1, 65_535) },
  KubeProxyConfig: { ...enabledImage, mode: exactly('iptables', 'ipvs', 'nftables') },
  KubeSchedulerConfig: enabledImage,
  KubeServiceAccountConfig: {
    '': needs('issuer.privateKey', 'issuer.issuerURL'),
    'issuer.privateKey': pem,
    'issuer.issuerURL': web,
    'accepted.publicKeys.*': pem,
    'accepted.issuers.*': web,
  },
  KubeStaticPodConfig: { '': needs('pod') },
  KubeTalosAPIAccessConfig: { 'allowedRoles.*': talosRole },
  KubeletConfig: { '': needs('image'), image: kubernetesImage, config: kubeletConfig },
};

/** Talos refuses these on a worker. */
export const CONTROL_PLANE_KINDS = new Set(
  [
    ...['APIServer', 'AdmissionControl', 'AggregatorCA', 'AuditPolicy', 'Authentication', 'Authorizer'],
    ...['ControllerManager', 'CoreDNS', 'EtcdEncryption', 'FlannelCNI', 'Proxy', 'Scheduler', 'ServiceAccount'],
    'TalosAPIAccess',
  ].map((name) => `Kube${name}Config`),
);
