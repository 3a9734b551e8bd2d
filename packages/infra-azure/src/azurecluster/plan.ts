import { subnetsFor, hostsNodes, type Balancer } from '../api/cluster-defaults.ts';
import { natAddressesOf, type PublicIpSpec, type SubnetSpec } from '../api/network-spec.ts';
import { addressOf, groupId, idIn, sameText } from '../arm/id.ts';
import type { Wanted } from '../engine/resource.ts';
import { Bastion, bastion } from '../resources/bastion.ts';
import { Group, group } from '../resources/group.ts';
import { LoadBalancer, loadBalancer, type BalancerPlan } from '../resources/load-balancer.ts';
import { NatGateway, natGateway } from '../resources/nat-gateway.ts';
import { Peering, peering } from '../resources/peering.ts';
import { apiRecord, DnsLink, dnsLink, DnsRecord, DnsZone, dnsZone } from '../resources/private-dns.ts';
import { PrivateEndpoint, privateEndpoint } from '../resources/private-endpoint.ts';
import { PrivateLink, privateLink } from '../resources/private-link.ts';
import { PublicIp, publicIp } from '../resources/public-ip.ts';
import { RouteTable, routeTable } from '../resources/route-table.ts';
import { SecurityGroup, securityGroup } from '../resources/security-group.ts';
import { isUntaggedLegacy, present, type Site } from '../resources/site.ts';
import { Subnet, subnet } from '../resources/subnet.ts';
import { VirtualNetwork, virtualNetwork } from '../resources/virtual-network.ts';
import type { Layout } from '../cluster/layout.ts';

/** In the order of creation. */
export const CLUSTER_TYPES = [
  ...[Group, VirtualNetwork, SecurityGroup, RouteTable, PublicIp, NatGateway, Subnet, Peering, LoadBalancer],
  ...[DnsZone, DnsLink, DnsRecord, PrivateLink, PrivateEndpoint, Bastion],
];

/** All that a cluster's plan follows from. */
export interface Blueprint {
  /** That of the AzureCluster. */
  name: string;
  layout: Layout;
  site: Site;
  apiPort: number;
  zones: string[];
  /** By security group, the rules that were last applied. */
  inheritedRules: Record<string, Record<string, string>>;
  /** Set if the virtual network is not ours, with the names of the subnets that it has. */
  unmanaged?: { subnets: string[] };
  exists(id: string): boolean;
}

/** The resources of a cluster. Subnets may share a security group or a gateway, which then appears once. */
export function clusterPlan(blueprint: Blueprint): Wanted[] {
  const { layout, site } = blueprint;
  const { networkSpec: network } = layout.spec;
  const groups = [layout.group, layout.vnetGroup];
  const all = [
    group(site, layout.group),
    // Nothing is made elsewhere before the cluster's own group is known not to be a namesake's.
    { ...group(site, layout.vnetGroup), needs: [layout.group] },
    virtualNetwork(site, { id: layout.vnet, needs: groups }, network.vnet),
    ...network.subnets.flatMap((spec) => subnetPlan(blueprint, spec)),
    ...peerings(blueprint),
    ...balancers(blueprint),
    ...privateDns(blueprint),
    ...privateLinks(blueprint),
    ...bastionPlan(blueprint),
  ];
  const unique = Map.groupBy(all, ({ id }) => id.toLowerCase()).values();
  return [...unique]
    .flatMap((same) => present<Wanted>(same.find((each) => 'create' in each) ?? same[0]))
    .map((wanted) =>
      isOnceUntagged(blueprint, wanted) ? { ...wanted, owns: (live) => isUntaggedLegacy(site, live) } : wanted,
    );
}

/** The Go provider tags these only since a later release, and never afterwards. Its default names tell them apart. */
function isOnceUntagged({ name, site, unmanaged }: Blueprint, { type, id }: Wanted): boolean {
  if (unmanaged) return false;
  const address = addressOf(id);
  if (type === SecurityGroup || type === RouteTable) return address.name.startsWith(`${name}-`);
  const zone = type === DnsZone ? address.name : type === DnsLink ? address.parent : undefined;
  return zone === `${site.owner.cluster}.capz.io`;
}

/** Looked for, so that one that is ours is still deleted in the end, but never made or changed. */
function unneeded(wanted: Wanted): Wanted {
  const { type, id, needs } = wanted;
  return { type, id, needs };
}

function address(blueprint: Blueprint, spec: PublicIpSpec | undefined, zones?: string[]): Wanted | undefined {
  const { layout, site } = blueprint;
  if (!spec?.name) return undefined;
  const place = { id: layout.id(PublicIp, spec.name), needs: [layout.group] };
  return publicIp(site, { ...place, spec, zones: zones?.length ? zones : blueprint.zones });
}

function subnetPlan(blueprint: Blueprint, spec: SubnetSpec): Wanted[] {
  const { layout, site, unmanaged } = blueprint;
  const id = layout.subnet(spec.name);
  const needs = [layout.group, layout.vnetGroup];
  const [firewall, routes] = [
    securityGroupOf(blueprint, spec),
    spec.routeTable?.name
      ? routeTable(site, { id: idIn(layout.vnetGroup, RouteTable, spec.routeTable.name), needs })
      : undefined,
  ].map((wanted) => (wanted && unmanaged ? unneeded(wanted) : wanted));
  // An unmanaged subnet is never changed, so a gateway for it would only cost money.
  const isUnmanaged = unmanaged?.subnets.some((name) => sameText(name, spec.name)) && !site.ledger.has(id);
  const egress = egressOf(blueprint, spec).map((wanted) => (isUnmanaged ? unneeded(wanted) : wanted));
  const linked = (wanted: Wanted | undefined): string | undefined =>
    wanted && blueprint.exists(wanted.id) ? wanted.id : undefined;
  const attachments = present(firewall, routes, egress[0]).map((wanted) => wanted.id);
  return [
    ...present(firewall, routes),
    ...egress,
    subnet({
      id,
      spec,
      needs: [layout.vnet, ...attachments],
      inOurNetwork: !unmanaged,
      hostsPrivateLink: (layout.spec.networkSpec.apiServerLB?.privateLinks ?? [])
        .flatMap(natAddressesOf)
        .some((each) => each.subnet === spec.name),
      needsDefaultOutbound: hostsNodes(spec) && egress.length === 0 && !layout.spec.networkSpec.nodeOutboundLB,
      links: () => ({ networkSecurityGroup: linked(firewall), routeTable: linked(routes), natGateway: egress[0]?.id }),
    }),
    ...(spec.privateEndpoints ?? []).map((endpoint) =>
      privateEndpoint(site, { id: layout.id(PrivateEndpoint, endpoint.name), needs, subnet: id, spec: endpoint }),
    ),
  ];
}

function securityGroupOf(blueprint: Blueprint, { securityGroup: own }: SubnetSpec): Wanted | undefined {
  const { layout, site } = blueprint;
  const { subnets } = layout.spec.networkSpec;
  if (!own?.name) return undefined;
  const { name } = own;
  const sharing = subnets.flatMap((each) => (sameText(each.securityGroup?.name, name) ? [each.securityGroup] : []));
  const rules = [own, ...sharing].flatMap((each) => each?.securityRules ?? []);
  return securityGroup(site, {
    id: idIn(layout.vnetGroup, SecurityGroup, name),
    needs: [layout.group, layout.vnetGroup],
    rules: [...new Map(rules.map((rule) => [rule.name.toLowerCase(), rule])).values()],
    inheritedRules: site.owner.acceptsLegacyTags ? Object.keys(blueprint.inheritedRules[name] ?? {}) : [],
    tags: own.tags,
  });
}

/** The subnet's NAT gateway, and then its address. */
function egressOf(blueprint: Blueprint, spec: SubnetSpec): Wanted[] {
  const { layout, site } = blueprint;
  const gateway = spec.natGateway;
  if (!gateway?.name || !hostsNodes(spec)) return [];
  const ip = address(blueprint, gateway.ip, gateway.zones);
  const place = { id: layout.id(NatGateway, gateway.name), needs: [layout.group] };
  return present<Wanted>(natGateway(site, { ...place, ip: ip?.id, zones: gateway.zones }), ip);
}

function peers({ layout }: Blueprint): string[] {
  return (layout.spec.networkSpec.vnet.peerings ?? []).map(({ resourceGroup, remoteVnetName }) =>
    idIn(groupId(layout.subscription, resourceGroup || layout.spec.resourceGroup), VirtualNetwork, remoteVnetName),
  );
}

function peerings(blueprint: Blueprint): Wanted[] {
  const { layout, site } = blueprint;
  const [own, needs] = [layout.vnet, [layout.vnet]];
  return peers(blueprint).flatMap((peer, index) => {
    const spec = layout.spec.networkSpec.vnet.peerings?.[index];
    return [
      peering(site, { from: own, to: peer, needs, properties: spec?.forwardPeeringProperties }),
      peering(site, { from: peer, to: own, needs, properties: spec?.reversePeeringProperties }),
    ];
  });
}

function balancers(blueprint: Blueprint): Wanted[] {
  const { layout, apiPort: port } = blueprint;
  const { networkSpec: network, controlPlaneEndpoint } = layout.spec;
  const additionalPorts = network.additionalAPIServerLBPorts ?? [];
  const api = { port, frontPort: controlPlaneEndpoint?.port || port, additionalPorts };
  return [
    ...layout.apiBalancers.flatMap((spec, index) =>
      balancer(blueprint, spec, { role: index === 0 ? 'apiserver' : 'apiserver-internal', api }),
    ),
    ...balancer(blueprint, network.nodeOutboundLB, { role: 'nodeOutbound' }),
    ...balancer(blueprint, network.controlPlaneOutboundLB, { role: 'controlPlaneOutbound' }),
  ];
}

function balancer(blueprint: Blueprint, spec: Balancer | undefined, use: Pick<BalancerPlan, 'role' | 'api'>): Wanted[] {
  if (!spec) return [];
  const { layout, site } = blueprint;
  const { availabilityZones: zones, idleTimeoutInMinutes } = spec;
  const [home] = subnetsFor(layout.spec.networkSpec.subnets, 'control-plane');
  const addresses = spec.frontendIPs.map(({ publicIP }) =>
    spec.type === 'Internal' ? undefined : address(blueprint, publicIP, zones),
  );
  const frontends = spec.frontendIPs.map(({ name, privateIP = '' }, index) => {
    const ip = addresses[index];
    return ip
      ? { name, publicIp: ip.id }
      : { name, privateIp: privateIP, subnet: home && layout.subnet(home.name), zones };
  });
  const place = { id: layout.id(LoadBalancer, spec.name), needs: [layout.group] };
  return [
    ...present(...addresses),
    loadBalancer(site, { ...place, ...use, pool: spec.backendPool.name, idleTimeoutInMinutes, frontends }),
  ];
}

function privateDns(blueprint: Blueprint): Wanted[] {
  const { layout, site } = blueprint;
  const { apiServerLB, privateDNSZone, privateDNSZoneResourceGroup: zoneGroup } = layout.spec.networkSpec;
  const apiAddress = apiServerLB?.frontendIPs.find(({ privateIP }) => privateIP)?.privateIP;
  if (!layout.isPrivate || privateDNSZone === 'None' || !apiAddress) return [];
  const holder = zoneGroup ? groupId(layout.subscription, zoneGroup) : layout.group;
  const zone = idIn(holder, DnsZone, layout.zoneName(site.owner.cluster));
  return [
    dnsZone(site, { id: zone, needs: [layout.group, holder] }),
    ...[layout.vnet, ...peers(blueprint)].map((vnet) => dnsLink(site, zone, vnet)),
    apiRecord(site, zone, apiAddress),
  ];
}

function privateLinks({ layout, site }: Blueprint): Wanted[] {
  const { name, privateLinks: links = [] } = layout.spec.networkSpec.apiServerLB ?? {};
  return links.map((spec) =>
    privateLink(site, {
      id: layout.id(PrivateLink, spec.name ?? ''),
      balancer: layout.id(LoadBalancer, name ?? ''),
      spec,
      addresses: natAddressesOf(spec).map((each) => ({ ...each, subnet: layout.subnet(each.subnet) })),
    }),
  );
}

function bastionPlan(blueprint: Blueprint): Wanted[] {
  const { layout, site } = blueprint;
  const spec = layout.spec.bastionSpec?.azureBastion;
  const ip = address(blueprint, spec?.publicIP);
  if (!spec || !ip) return [];
  const host = { id: layout.id(Bastion, spec.name), subnet: layout.subnet(spec.subnet.name), ip: ip.id, spec };
  return [ip, ...subnetPlan(blueprint, spec.subnet), bastion(site, host)];
}
