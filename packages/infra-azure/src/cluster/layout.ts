import type { Balancer, FullClusterSpec } from '../api/cluster-defaults.ts';
import { groupId, idIn } from '../arm/id.ts';
import type { ResourceType } from '../engine/resource.ts';
import type { Owner } from '../engine/tags.ts';
import { LoadBalancer, partId } from '../resources/load-balancer.ts';
import type { Site } from '../resources/site.ts';
import { Subnet } from '../resources/subnet.ts';
import { VirtualNetwork } from '../resources/virtual-network.ts';

/** Where a cluster's resources are, for its own plan and for those of its machines. */
export class Layout {
  readonly spec: FullClusterSpec;
  readonly subscription: string;
  readonly group: string;
  readonly vnetGroup: string;
  readonly vnet: string;

  constructor(spec: FullClusterSpec, subscription: string) {
    const { vnet } = spec.networkSpec;
    this.spec = spec;
    this.subscription = subscription;
    this.group = groupId(subscription, spec.resourceGroup);
    this.vnetGroup = groupId(subscription, vnet.resourceGroup);
    this.vnet = idIn(this.vnetGroup, VirtualNetwork, vnet.name);
  }

  /** The ID of a resource in the cluster's group. */
  id(type: ResourceType, name: string): string {
    return idIn(this.group, type, name);
  }

  subnet(name: string): string {
    return idIn(this.vnet, Subnet, name);
  }

  pool({ name, backendPool }: Balancer): string {
    return partId(this.id(LoadBalancer, name), 'backendAddressPools', backendPool.name);
  }

  get isPrivate(): boolean {
    return this.spec.networkSpec.apiServerLB?.type === 'Internal';
  }

  /**
   * The API server's load balancer, and the internal twin of a public one with a private IP. APIServerILB only lets
   * that IP into the spec: nodes use the twin, so it must outlast a start without the gate.
   */
  get apiBalancers(): Balancer[] {
    const main = this.spec.networkSpec.apiServerLB;
    if (!main || this.isPrivate) return main ? [main] : [];
    const outside = { ...main, frontendIPs: main.frontendIPs.filter(({ publicIP }) => publicIP?.name) };
    const frontendIPs = main.frontendIPs.filter(({ privateIP }) => privateIP);
    if (frontendIPs.length === 0) return [outside];
    const names = { name: `${main.name}-internal`, backendPool: { name: `${main.backendPool.name}-internal` } };
    return [outside, { ...main, ...names, type: 'Internal', frontendIPs }];
  }

  zoneName(clusterName: string): string {
    return this.spec.networkSpec.privateDNSZoneName || `${clusterName}.capz.io`;
  }
}

export function siteOf({ spec }: Layout, owner: Owner, ledger: Site['ledger']): Site {
  return {
    owner,
    ledger,
    location: spec.location,
    extendedLocation: spec.extendedLocation,
    tags: spec.additionalTags ?? {},
  };
}
