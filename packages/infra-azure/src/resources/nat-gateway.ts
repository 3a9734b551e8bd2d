import type { NatGateway as NatGatewayModel } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/natGateways';
import { sameText } from '../arm/id.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, present, refTo, type Place, type Site } from './site.ts';

export const NatGateway: ResourceType<NatGatewayModel> = {
  armType: 'Microsoft.Network/natGateways',
  noun: 'NAT gateway',
  serviceName: 'natgateways',
  condition: 'NATGatewaysReady',
  tagged: true,
  ...callsOf<'network', NatGatewayModel>('network', { get, createOrUpdate, $delete }),
};

export function natGateway(site: Site, plan: Place & { ip?: string; zones?: string[] }): Wanted<NatGatewayModel> {
  const { id, needs, ip, zones } = plan;
  const publicIpAddresses = present(refTo(ip));
  return {
    type: NatGateway,
    id,
    needs: [...needs, ...present(ip)],
    create: () => ({ ...basics(site, id), sku: { name: 'Standard' }, zones, publicIpAddresses }),
    unapplied(live) {
      if (zones?.length && String(live.zones) !== String(zones)) return 'keeps the zones that it was made with';
      const lacksAddress = ip && !live.publicIpAddresses?.some((each) => sameText(each.id, ip));
      return lacksAddress ? 'keeps the public IP that it was made with' : undefined;
    },
  };
}
