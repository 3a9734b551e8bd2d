import type { VirtualNetworkPeering } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/virtualNetworkPeerings';
import type { PeeringProperties } from '../api/network-spec.ts';
import { addressOf, idIn, parentOf, sameText } from '../arm/id.ts';
import { childCallsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import type { Site } from './site.ts';

export const Peering: ResourceType<VirtualNetworkPeering> = {
  armType: 'Microsoft.Network/virtualNetworks/virtualNetworkPeerings',
  noun: 'peering',
  serviceName: 'vnetpeerings',
  condition: 'VnetPeeringReady',
  lane: parentOf,
  ...childCallsOf<'network', VirtualNetworkPeering>('network', { get, createOrUpdate, $delete }),
};

export interface PeeringPlan {
  from: string;
  to: string;
  needs: readonly string[];
  properties?: PeeringProperties;
}

export function peering(site: Site, { from, to, needs, properties = {} }: PeeringPlan): Wanted<VirtualNetworkPeering> {
  const keys = Object.keys(properties) as (keyof PeeringProperties)[];
  const leadsThere = (live: VirtualNetworkPeering): boolean => sameText(live.remoteVirtualNetwork?.id, to);
  const differs = (live: VirtualNetworkPeering): boolean => keys.some((key) => live[key] !== properties[key]);
  const id = idIn(from, Peering, `${addressOf(from).name}-To-${addressOf(to).name}`);
  return {
    type: Peering,
    id,
    needs,
    owns: (live) => site.owner.acceptsLegacyTags && leadsThere(live),
    create: () => ({ ...properties, remoteVirtualNetwork: { id: to } }),
    differences: (live) => (differs(live) ? [{ id, wanted: properties }] : []),
    update(live, standing) {
      if (!leadsThere(live)) throw new Error(`It exists, but leads to ${live.remoteVirtualNetwork?.id ?? 'nowhere'}`);
      return standing.ours && differs(live) && !standing.tolerates(id) ? { ...live, ...properties } : undefined;
    },
  };
}
