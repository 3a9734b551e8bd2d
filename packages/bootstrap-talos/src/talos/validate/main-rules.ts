import { isList } from '@pentad/shared-runtime/data';
import {
  address,
  addressOrPrefix,
  atMostOne,
  between,
  dnsName,
  exactly,
  field,
  has,
  hostAndPort,
  is,
  isSet,
  keys,
  kubernetesImage,
  labelKey,
  labelValue,
  matching,
  needs,
  needsAny,
  oneOf,
  orEmpty,
  prefix,
  subnetFilter,
  taint,
  uniqueBy,
  url,
  when,
  wireGuardKey,
  without,
  type Check,
  type Rules,
} from './checks.ts';

export function under(parent: string, rules: Rules): Rules {
  return Object.fromEntries(
    Object.entries(rules).map(([path, check]) => [[parent, path].filter(Boolean).join('.'), check]),
  );
}

export const BOND_OPTIONS: Rules = {
  xmitHashPolicy: oneOf('layer2', 'layer3+4', 'layer2+3', 'encap2+3', 'encap3+4'),
  lacpRate: oneOf('slow', 'fast'),
  arpValidate: oneOf('none', 'active', 'backup', 'all', 'filter', 'filter-active', 'filter-backup'),
  arpAllTargets: oneOf('any', 'all'),
  failOverMac: oneOf('none', 'active', 'follow', '0', '1', '2'),
  adSelect: oneOf('stable', 'bandwidth', 'count'),
  primaryReselect: oneOf('always', 'better', 'failure'),
};
export const bondMode = oneOf(
  'balance-rr',
  'active-backup',
  'balance-xor',
  'broadcast',
  '802.3ad',
  'balance-tlb',
  'balance-alb',
);

/** Talos sets these itself. */
export const kubeletConfig = without(
  'set, since Talos manages it',
  ...['apiVersion', 'kind', 'authentication', 'authorization', 'cgroupRoot', 'kubeletCgroups', 'systemCgroups', 'port'],
  ...['protectKernelDefaults', 'resolvConf', 'rotateCertificates', 'staticPodPath', 'seccompDefault'],
);
export const talosRole = exactly(
  'os:admin',
  'os:operator',
  'os:reader',
  'os:etcd:backup',
  'os:impersonator',
  'os:image:verifier',
  'os:meta:writer',
);
export const hostDNS = when(is('enabled', false, undefined), without('unless it is enabled', 'forwardKubeDNSToHost'));
export const ENCRYPTION: Rules = {
  '': needs('keys'),
  keys: uniqueBy('slot'),
  'keys.*': needsAny('static', 'nodeID', 'kms', 'tpm'),
};
export const RESOURCES: Rules = { 'resources.*': keys(exactly('cpu', 'memory')) };
export const COMPONENT: Rules = { ...RESOURCES, image: kubernetesImage };
export const KUBESPAN: Rules = {
  mtu: between(1280, 65_535),
  'filters.endpoints.*': subnetFilter,
  'filters.excludeAdvertisedNetworks.*': prefix,
};

const delays: Check = (bond) => {
  const odd = ['updelay', 'downdelay'].find(
    (name) => isSet(field(bond, name)) && Number(field(bond, name)) % Number(field(bond, 'miimon')) !== 0,
  );
  return odd && `needs a miimon of which ${odd} is a multiple`;
};
const modeIsNot =
  (...modes: unknown[]) =>
  (bond: unknown): boolean =>
    !modes.includes(field(bond, 'mode'));

const ADDRESSING: Rules = {
  cidr: addressOrPrefix,
  'addresses.*': addressOrPrefix,
  'vip.ip': address,
};

const INTERFACE: Rules = {
  ...ADDRESSING,
  vip: needs('ip'),
  '': [
    needsAny('interface', 'deviceSelector'),
    atMostOne('interface', 'deviceSelector'),
    atMostOne('bond', 'bridge'),
    atMostOne('cidr', 'addresses'),
  ],
  deviceSelector: needsAny('busPath', 'hardwareAddr', 'permanentAddr', 'pciID', 'driver', 'physical'),
  ...under('routes.*', {
    '': needsAny('network', 'gateway'),
    network: orEmpty(prefix),
    gateway: orEmpty(address),
    source: address,
  }),
  ...under('vlans.*', { ...ADDRESSING, '': atMostOne('cidr', 'addresses') }),
  ...under('bond', {
    ...BOND_OPTIONS,
    mode: orEmpty(bondMode),
    '': [
      delays,
      atMostOne('interfaces', 'deviceSelectors'),
      without('in the main document', 'arpIPTarget', 'adActorSystem'),
      when(modeIsNot('802.3ad'), without('outside the mode 802.3ad', 'lacpRate', 'adActorSysPrio', 'adUserPortKey')),
      when(modeIsNot('balance-rr', '', undefined), without('outside the mode balance-rr', 'packetsPerSlave')),
      when(modeIsNot('balance-tlb', 'balance-alb'), without('in this mode', 'tlbDynamicLb')),
      when(modeIsNot('active-backup', 'balance-tlb', 'balance-alb'), without('in this mode', 'primary')),
      when(is('mode', '802.3ad', 'balance-tlb', 'balance-alb'), without('in this mode', 'arpInterval', 'arpValidate')),
    ],
  }),
  ...under('wireguard', {
    '': needs('privateKey'),
    privateKey: wireGuardKey,
    ...under('peers.*', {
      '': needs('publicKey'),
      publicKey: wireGuardKey,
      endpoint: hostAndPort,
      'allowedIPs.*': prefix,
    }),
  }),
};

const fullDiskLast: Check = (partitions) =>
  isList(partitions) && partitions.slice(0, -1).some((each) => !isSet(field(each, 'size')))
    ? 'only the last may leave out its size'
    : undefined;

const MACHINE: Rules = {
  '': [needs('type'), needsAny('ca.crt', 'acceptedCAs')],
  'kubelet.image': kubernetesImage,
  type: exactly('init', 'controlplane', 'worker', 'join'),
  ...under('network.interfaces.*', INTERFACE),
  ...under('network.kubespan', KUBESPAN),
  'network.nameservers.*': address,
  'kubelet.nodeIP.validSubnets.*': subnetFilter,
  'kubelet.extraConfig': kubeletConfig,
  'install.extensions': uniqueBy('image'),
  'install.diskSelector.type': exactly('ssd', 'hdd', 'nvme', 'sd'),
  'install.diskSelector.size': matching('a size such as 4GB or >= 1TB', /^\s*(?:[<>]=?|==?)?\s*[\d.]+ ?[a-z]*\s*$/i),
  'disks.*.partitions': fullDiskLast,
  // Talos validates a file with no `op`, and the node then restarts without end.
  'files.*': needs('path', 'op'),
  'files.*.op': exactly('create', 'append', 'overwrite'),
  ...under('systemDiskEncryption.*', ENCRYPTION),
  'logging.destinations.*': needs('endpoint', 'format'),
  'logging.destinations.*.endpoint': url('tcp', 'udp'),
  'logging.destinations.*.format': exactly('json_lines'),
  'features.hostDNS': hostDNS,
  'features.nodeAddressSortAlgorithm': oneOf('v1', 'v2'),
  'features.kubernetesTalosAPIAccess.allowedRoles.*': talosRole,
  nodeLabels: keys(labelKey),
  'nodeLabels.*': labelValue,
  nodeAnnotations: keys(labelKey),
  nodeTaints: keys(labelKey),
  'nodeTaints.*': taint,
};

const CLUSTER: Rules = {
  token: matching('two parts with a dot between them', /^[^.]*\.[^.]*$/),
  'controlPlane.endpoint': url('https', 'http'),
  'network.dnsDomain': orEmpty(dnsName),
  'network.podSubnets.*': prefix,
  'network.serviceSubnets.*': prefix,
  'network.cni': [
    needs('name'),
    when(is('name', 'none', 'flannel'), without('unless its name is custom', 'urls')),
    when(
      is('name', 'none', 'custom'),
      without('unless its name is flannel', 'flannel.extraArgs', 'flannel.kubeNetworkPoliciesEnabled'),
    ),
  ],
  'network.cni.name': exactly('flannel', 'custom', 'none'),
  'network.cni.urls.*': url('https', 'http'),
  externalCloudProvider: when(is('enabled', false, undefined), without('unless it is enabled', 'manifests')),
  'externalCloudProvider.manifests.*': url('https', 'http'),
  inlineManifests: uniqueBy('name'),
  'inlineManifests.*': needs('name'),
  'discovery.registries.service.endpoint': matching('a URL with no path', /^\w+:\/\/[^/]+\/?$/),
  controlPlane: needs('endpoint'),
  ...under('apiServer', COMPONENT),
  ...under('controllerManager', COMPONENT),
  ...under('scheduler', COMPONENT),
  etcd: [needs('ca'), atMostOne('subnet', 'advertisedSubnets')],
  'etcd.subnet': subnetFilter,
  'etcd.advertisedSubnets.*': subnetFilter,
  'etcd.listenSubnets.*': subnetFilter,
  'apiServer.authorizationConfig.*': [needs('type', 'name'), when(is('type', 'Webhook'), needs('webhook'))],
  'apiServer.authorizationConfig.*.type': exactly('Node', 'RBAC', 'Webhook'),
  apiServer: when(has('authorizationConfig'), without('beside authorizationConfig', 'extraArgs.authorization-mode')),
};

export const MAIN_RULES: Rules = {
  '': needs('machine', 'cluster'),
  version: exactly('v1alpha1'),
  persist: (value) => (value === false ? 'cannot be false' : undefined),
  ...under('machine', MACHINE),
  ...under('cluster', CLUSTER),
};

export const CONTROL_PLANE_RULES: Rules = { machine: needs('ca.key') };

const ON_A_WORKER = 'on a worker';
export const WORKER_RULES: Rules = {
  machine: without(ON_A_WORKER, 'ca.key', 'features.kubernetesTalosAPIAccess.enabled'),
  cluster: without(ON_A_WORKER, 'ca.key', 'etcd'),
  'machine.network.interfaces.*': without(ON_A_WORKER, 'vip'),
  'machine.network.interfaces.*.vlans.*': without(ON_A_WORKER, 'vip'),
};
