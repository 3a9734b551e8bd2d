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
  return {
    type: Peering,
    id: idIn(from, Peering, `${addressOf(from).name}-To-${addressOf(to).name}`),
    needs,
    owns: (live) => site.owner.heir && leadsThere(live),
    create: () => ({ ...properties, remoteVirtualNetwork: { id: to } }),
    update(live, ours) {
      if (!leadsThere(live)) throw new Error(`It exists, but leads to ${live.remoteVirtualNetwork?.id ?? 'nowhere'}`);
      return ours && keys.some((key) => live[key] !== properties[key]) ? { ...live, ...properties } : undefined;
    },
  };
}
