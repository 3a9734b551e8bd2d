import type { PublicIPAddress } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/publicIPAddresses';
import type { PublicIpSpec } from '../api/network-spec.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Place, type Site } from './site.ts';

export const PublicIp: ResourceType<PublicIPAddress> = {
  armType: 'Microsoft.Network/publicIPAddresses',
  noun: 'public IP',
  serviceName: 'publicips',
  condition: 'PublicIPsReady',
  tagged: true,
  exclusive: true,
  ...callsOf<'network', PublicIPAddress>('network', { get, createOrUpdate, $delete }),
};

export function publicIp(site: Site, plan: Place & { spec?: PublicIpSpec; zones: string[] }): Wanted<PublicIPAddress> {
  const { id, needs, spec: { dnsName, ipTags } = {}, zones } = plan;
  return {
    type: PublicIp,
    id,
    needs,
    create: () => ({
      ...basics(site, id),
      extendedLocation: site.extendedLocation,
      sku: { name: 'Standard' },
      publicIPAllocationMethod: 'Static',
      publicIPAddressVersion: 'IPv4',
      zones: zones.length > 0 ? zones : undefined,
      dnsSettings: dnsName ? { domainNameLabel: dnsName.split('.')[0] } : undefined,
      ipTags: ipTags?.map(({ type, tag }) => ({ ipTagType: type, tag })),
    }),
    unapplied(live) {
      const lacksTag = ipTags?.some(
        ({ type, tag }) => !live.ipTags?.some((each) => each.ipTagType === type && each.tag === tag),
      );
      return lacksTag && 'keeps the ipTags that it was made with';
    },
  };
}
