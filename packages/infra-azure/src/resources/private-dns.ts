import type { PrivateZone, RecordSet, VirtualNetworkLink } from '@azure/arm-privatedns';
import * as zones from '@azure/arm-privatedns/api/privateZones';
import * as records from '@azure/arm-privatedns/api/recordSets';
import * as links from '@azure/arm-privatedns/api/virtualNetworkLinks';
import { addressOf, idIn } from '../arm/id.ts';
import { callsOf, childCallsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { ownerTags } from '../engine/tags.ts';
import { basics, type Place, type Site } from './site.ts';

export const API_RECORD = 'apiserver';

export const DnsZone: ResourceType<PrivateZone> = {
  armType: 'Microsoft.Network/privateDnsZones',
  noun: 'private DNS zone',
  serviceName: 'privatedns',
  condition: 'PrivateDNSZoneReady',
  tagged: true,
  ...callsOf<'dns', PrivateZone>('dns', zones),
};

export const DnsLink: ResourceType<VirtualNetworkLink> = {
  armType: `${DnsZone.armType}/virtualNetworkLinks`,
  noun: 'private DNS link',
  serviceName: 'privatedns',
  condition: 'PrivateDNSLinkReady',
  tagged: true,
  ...childCallsOf<'dns', VirtualNetworkLink>('dns', links),
};

export const DnsRecord: ResourceType<RecordSet> = {
  armType: `${DnsZone.armType}/A`,
  noun: 'private DNS record',
  serviceName: 'privatedns',
  condition: 'PrivateDNSRecordReady',
  get: ({ arm, group, parent, name, options }) => records.get(arm.dns, group, parent, 'A', name, options),
  put: ({ arm, group, parent, name, options }, body) =>
    records.createOrUpdate(arm.dns, group, parent, 'A', name, body, options),
  delete: ({ arm, group, parent, name, options }) => records.$delete(arm.dns, group, parent, 'A', name, options),
};

export function dnsZone(site: Site, place: Place): Wanted<PrivateZone> {
  return { type: DnsZone, ...place, create: () => ({ ...basics(site, place.id), location: 'global' }) };
}

export function dnsLink(site: Site, zone: string, vnet: string): Wanted<VirtualNetworkLink> {
  return {
    type: DnsLink,
    id: idIn(zone, DnsLink, `${addressOf(vnet).name}-link`),
    needs: [zone, vnet],
    create: () => ({
      location: 'global',
      tags: { ...site.tags, ...ownerTags(site.owner) },
      virtualNetwork: { id: vnet },
      registrationEnabled: false,
    }),
  };
}

export function apiRecord(site: Site, zone: string, address: string): Wanted<RecordSet> {
  const body = { ttl: 300, aRecords: [{ ipv4Address: address }] };
  const pointsHere = ({ aRecords = [] }: RecordSet): boolean => aRecords.some((each) => each.ipv4Address === address);
  return {
    type: DnsRecord,
    id: idIn(zone, DnsRecord, API_RECORD),
    needs: [zone],
    owns: (live) => site.owner.acceptsLegacyTags && pointsHere(live),
    create: () => body,
    update(live, { ours }) {
      if (pointsHere(live)) return undefined;
      if (!ours) throw new Error(`It is someone else's, and does not point to ${address}: use another zone`);
      return body;
    },
  };
}
