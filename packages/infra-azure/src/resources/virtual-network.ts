import type { VirtualNetwork as VnetModel } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/virtualNetworks';
import type { Network } from '../api/cluster-defaults.ts';
import { sameText } from '../arm/id.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Place, type Site } from './site.ts';

export type { VnetModel };

export const VirtualNetwork: ResourceType<VnetModel> = {
  armType: 'Microsoft.Network/virtualNetworks',
  noun: 'virtual network',
  serviceName: 'virtualnetworks',
  condition: 'VNetReady',
  tagged: true,
  lane: (id) => id,
  ...callsOf<'network', VnetModel>('network', { get, createOrUpdate, $delete }),
};

export function virtualNetwork(site: Site, place: Place, spec: Network['vnet']): Wanted<VnetModel> {
  const { cidrBlocks = [] } = spec;
  return {
    type: VirtualNetwork,
    ...place,
    create() {
      const { location, tags } = basics(site, place.id, 'common');
      const addressSpace = { addressPrefixes: cidrBlocks };
      return { location, tags: { ...spec.tags, ...tags }, extendedLocation: site.extendedLocation, addressSpace };
    },
    // Ranges are only added: one that is missing from the spec may be someone else's.
    update(live, { ours }) {
      const ranges = live.addressSpace?.addressPrefixes ?? [];
      const missing = cidrBlocks.filter((block) => !ranges.some((range) => sameText(range, block)));
      if (!ours || missing.length === 0) return undefined;
      return { ...live, addressSpace: { ...live.addressSpace, addressPrefixes: [...ranges, ...missing] } };
    },
  };
}
