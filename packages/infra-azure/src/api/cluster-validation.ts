import { isIP } from 'node:net';
import { CLOUD_FILE_VARIABLE, CLOUDS } from '../arm/clouds.ts';
import { isCidr, within } from './cidr.ts';
import { MAX_FRONTENDS, subnetsFor } from './cluster-defaults.ts';
import type { ClusterSpec } from './cluster-spec.ts';
import { OWNED, OWNER_TAG_PREFIX, type Gates } from './names.ts';
import type { LoadBalancerSpec, NetworkSpec, SubnetSpec } from './network-spec.ts';
import { immutable, immutableOnceSet, isSame, outside, repeats, when, type Problems } from './problems.ts';

export interface ClusterReview {
  spec: ClusterSpec;
  /** The stored spec, on an update. */
  old?: ClusterSpec;
  at: string;
  gates: Gates;
}

const GROUP_NAME = /^[-\w.()]+$/;
const RESOURCE_NAME = /^[-\w.]+$/;
const BALANCERS = ['apiServerLB', 'nodeOutboundLB', 'controlPlaneOutboundLB'] as const;

function* misnamed(name: string | undefined, field: string): Problems {
  yield* when(name !== undefined && !RESOURCE_NAME.test(name), field, 'may hold only letters, digits, - . and _');
}

export function* clusterNameProblems(name: string): Problems {
  const message = 'must be 2 to 44 lower-case letters, digits and dashes, with no dash at either end';
  yield* when(!/^[a-z0-9][a-z0-9-]{0,42}[a-z0-9]$/.test(name), 'metadata.name', message);
}

/** Not refusals, so that whatever is stored today can still be moved or restored. */
export function placeWarnings({ location, azureEnvironment: cloud }: ClusterSpec): string[] {
  const warnings = [
    !/^\S+$/.test(location) && 'spec.location should be the short name of a region, such as westeurope',
    cloud &&
      !CLOUDS.has(cloud) &&
      `spec.azureEnvironment should be one of ${[...CLOUDS.keys()].join(', ')}, or the cloud of ${CLOUD_FILE_VARIABLE}`,
  ];
  return warnings.flatMap((warning) => (warning ? [`${warning}, and cannot be changed later`] : []));
}

export function* identityRefProblems({ identityRef }: Pick<ClusterSpec, 'identityRef'>): Problems {
  if (!identityRef?.name) yield { field: 'spec.identityRef', message: 'must name an AzureClusterIdentity' };
  else
    yield* when(identityRef.kind !== 'AzureClusterIdentity', 'spec.identityRef.kind', 'must be AzureClusterIdentity');
}

/** The rules that a cluster and its template share. */
export function* clusterProblems(review: ClusterReview): Problems {
  const { spec, at, gates } = review;
  const { networkSpec: network = {}, bastionSpec } = spec;
  yield* when(spec.extendedLocation && !gates.EdgeZone, `${at}.extendedLocation`, 'needs the feature gate EdgeZone');
  const bastion = bastionSpec?.azureBastion;
  const tunneling = `${at}.bastionSpec.azureBastion.enableTunneling`;
  yield* when(bastion?.enableTunneling && bastion.sku !== 'Standard', tunneling, 'needs the sku Standard');
  yield* rangeProblems(bastion?.subnet?.cidrBlocks, `${at}.bastionSpec.azureBastion.subnet.cidrBlocks`);

  const inNetwork = { ...review, at: `${at}.networkSpec` };
  yield* vnetProblems(network, inNetwork.at);
  const isInVnet = within(network.vnet?.cidrBlocks);
  for (const [index, subnet] of (network.subnets ?? []).entries()) {
    yield* subnetProblems(subnet, { old: review.old, at: `${inNetwork.at}.subnets[${index}]`, isInVnet });
  }
  yield* balancerProblems(inNetwork);
  yield* privateClusterProblems(network, inNetwork.at);
}

function* rangeProblems(blocks: readonly string[] | undefined, field: string): Problems {
  for (const block of blocks ?? []) yield* when(!isCidr(block), field, `"${block}" is not a CIDR, such as 10.0.0.0/16`);
}

function* vnetProblems({ vnet = {}, subnets = [] }: NetworkSpec, at: string): Problems {
  const message = 'may hold only letters, digits, - . _ ( and )';
  yield* when(vnet.resourceGroup && !GROUP_NAME.test(vnet.resourceGroup), `${at}.vnet.resourceGroup`, message);
  yield* rangeProblems(vnet.cidrBlocks, `${at}.vnet.cidrBlocks`);
  const peers = vnet.peerings?.map(({ resourceGroup = '', remoteVnetName }) => `${resourceGroup}/${remoteVnetName}`);
  yield* repeats(peers ?? [], `${at}.vnet.peerings`);
  const names = subnets.map(({ name }) => name.toLowerCase());
  yield* repeats(names, `${at}.subnets`);
}

interface SubnetReview extends Pick<ClusterReview, 'old' | 'at'> {
  isInVnet: (block: string) => boolean;
}

/** Ranges that were read from Azure are facts. So an update must fit only what it changes itself into them. */
export function* subnetProblems(subnet: SubnetSpec, { old, at, isInVnet }: SubnetReview): Problems {
  const stored = old?.networkSpec?.subnets?.find(({ name }) => name === subnet.name);
  yield* misnamed(subnet.name, `${at}.name`);
  yield* rangeProblems(subnet.cidrBlocks, `${at}.cidrBlocks`);
  if (!stored || !(subnet.id || isSame(stored.cidrBlocks, subnet.cidrBlocks))) {
    for (const block of subnet.cidrBlocks?.filter(isCidr) ?? []) {
      yield* when(!isInVnet(block), `${at}.cidrBlocks`, `${block} is outside the virtual network`);
    }
  }
  for (const [index, rule] of (subnet.securityGroup?.securityRules ?? []).entries()) {
    const field = `${at}.securityGroup.securityRules[${index}]`;
    yield* outside(rule.priority ?? 0, [100, 4096], `${field}.priority`);
    yield* when(rule.source && rule.sources?.length, `${field}.sources`, 'cannot be set together with source');
  }
  const services = subnet.serviceEndpoints ?? [];
  for (const [index, { service, locations }] of services.entries()) {
    const field = `${at}.serviceEndpoints[${index}]`;
    yield* when(!/^Microsoft\.\w[\w.]*$/.test(service), `${field}.service`, 'must be a name like Microsoft.Storage');
    yield* when(locations.length === 0, `${field}.locations`, 'must name a region, or *');
  }
  const known = new Map(stored?.privateEndpoints?.map((endpoint) => [endpoint.name, endpoint]));
  const isInSubnet = within(subnet.cidrBlocks);
  for (const [index, endpoint] of (subnet.privateEndpoints ?? []).entries()) {
    if (known.has(endpoint.name) && isSame(known.get(endpoint.name), endpoint)) continue;
    const field = `${at}.privateEndpoints[${index}]`;
    const connections = `${field}.privateLinkServiceConnections`;
    yield* misnamed(endpoint.name, `${field}.name`);
    yield* when(!endpoint.privateLinkServiceConnections?.length, connections, 'must have at least one');
    for (const address of endpoint.privateIPAddresses ?? []) {
      const fits = isIP(address) && isInSubnet(address);
      yield* when(!fits, `${field}.privateIPAddresses`, `"${address}" is not an address in the subnet`);
    }
  }
}

function* balancerProblems(review: ClusterReview): Problems {
  const network = review.spec.networkSpec ?? {};
  for (const key of BALANCERS) {
    yield* outside(network[key]?.idleTimeoutInMinutes, [4, 30], `${review.at}.${key}.idleTimeoutInMinutes`);
    yield* outside(network[key]?.frontendIPsCount, [0, MAX_FRONTENDS], `${review.at}.${key}.frontendIPsCount`);
  }
  for (const [index, { port }] of (network.additionalAPIServerLBPorts ?? []).entries()) {
    yield* outside(port, [1, 65534], `${review.at}.additionalAPIServerLBPorts[${index}].port`);
  }
  const balancer = network.apiServerLB;
  if (!balancer) return;
  const at = `${review.at}.apiServerLB`;
  yield* misnamed(balancer.name, `${at}.name`);
  yield* when(balancer.sku !== 'Standard', `${at}.sku`, 'must be Standard');
  yield* when(balancer.type !== 'Public' && balancer.type !== 'Internal', `${at}.type`, 'must be Public or Internal');
  if (balancer.frontendIPs) yield* frontendProblems(balancer, { ...review, at: `${at}.frontendIPs` });
}

function privateAddresses(balancer: LoadBalancerSpec | undefined): string[] {
  return balancer?.frontendIPs?.flatMap(({ privateIP }) => (privateIP ? [privateIP] : [])) ?? [];
}

function* frontendProblems(balancer: LoadBalancerSpec, { spec, old, at, gates }: ClusterReview): Problems {
  const publics = balancer.frontendIPs?.filter(({ publicIP }) => publicIP?.name).length;
  const privates = privateAddresses(balancer);
  const stored = privateAddresses(old?.networkSpec?.apiServerLB);
  if (balancer.type === 'Internal') {
    yield* when(publics, at, 'an Internal load balancer cannot have a public IP');
    yield* when(privates.length !== 1, at, 'an Internal load balancer needs exactly one private IP');
  } else {
    yield* when(publics !== 1, at, 'a Public load balancer needs exactly one public IP');
    const message = 'a Public load balancer can have a private IP only with the feature gate APIServerILB';
    yield* when(privates.length > 0 && !gates.APIServerILB, at, message);
  }
  yield* when(stored.length > 0 && !isSame(stored, privates), at, 'the private IP cannot be changed');
  const [subnet] = subnetsFor(spec.networkSpec?.subnets ?? [], 'control-plane');
  const isInSubnet = within(subnet?.cidrBlocks);
  for (const address of privates.filter((address) => !stored.includes(address))) {
    const fits = isIP(address) && isInSubnet(address);
    yield* when(!fits, at, `"${address}" is not an address in the control plane subnet`);
  }
}

function* privateClusterProblems(network: NetworkSpec, at: string): Problems {
  const { apiServerLB, privateDNSZoneName: zone, privateDNSZoneResourceGroup: group } = network;
  for (const key of ['controlPlaneOutboundLB', 'privateDNSZoneName'] as const) {
    yield* when(apiServerLB?.type === 'Public' && network[key], `${at}.${key}`, 'needs an Internal apiServerLB');
  }
  yield* when(zone && !/^[-\w]+(\.[-\w]+)+$/.test(zone), `${at}.privateDNSZoneName`, 'must be a DNS name');
  yield* when(group && !zone, `${at}.privateDNSZoneResourceGroup`, 'needs privateDNSZoneName');
}

export function showsOwnership(tags: Record<string, string> = {}, clusterName: string): boolean {
  return tags[OWNER_TAG_PREFIX + clusterName] === OWNED;
}

export function* clusterUpdateProblems(old: ClusterSpec, updated: ClusterSpec, clusterName: string): Problems {
  const update = { old, updated, at: 'spec' };
  yield* immutable(update, [
    ...['resourceGroup', 'subscriptionID', 'location', 'azureEnvironment', 'cloudProviderConfigOverrides'],
    ...['', 'Name', 'ResourceGroup'].map((part) => `networkSpec.privateDNSZone${part}`),
    'networkSpec.controlPlaneOutboundLB',
    ...['apiServerLB', 'nodeOutboundLB'].map((key) => `networkSpec.${key}.availabilityZones`),
  ]);
  yield* immutableOnceSet(update, [
    ...['controlPlaneEndpoint.host', 'controlPlaneEndpoint.port', 'bastionSpec.azureBastion'],
    ...['name', 'sku', 'type', 'idleTimeoutInMinutes', 'backendPool.name'].map(
      (key) => `networkSpec.apiServerLB.${key}`,
    ),
  ]);
  // The endpoint and the machines' interfaces refer to these.
  const [before, after] = [old, updated].map((spec) => spec.networkSpec?.apiServerLB?.frontendIPs ?? []);
  for (const frontend of before ?? []) {
    const twin = after?.find(({ publicIP }) => Boolean(publicIP?.name) === Boolean(frontend.publicIP?.name));
    const change = { old: frontend, updated: twin, at: 'spec.networkSpec.apiServerLB.frontendIPs' };
    if (!twin) continue;
    yield* immutableOnceSet(change, ['name', 'publicIP.name', ...(twin.publicIP?.dnsName ? ['publicIP.dnsName'] : [])]);
  }
  const ownsVnet = showsOwnership(old.networkSpec?.vnet?.tags, clusterName);
  for (const [index, subnet] of (updated.networkSpec?.subnets ?? []).entries()) {
    const stored = old.networkSpec?.subnets?.find(({ name }) => name === subnet.name);
    const change = { old: stored, updated: subnet, at: `spec.networkSpec.subnets[${index}]` };
    yield* immutableOnceSet(change, ['securityGroup.name', 'routeTable.name', 'natGateway.name']);
    // Until it has an ID, the ranges may still be corrected, by the user or from Azure.
    if (ownsVnet && stored?.id) yield* immutable(change, ['cidrBlocks']);
  }
}
