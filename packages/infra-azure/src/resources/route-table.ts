import type { RouteTable as RouteTableModel } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/routeTables';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Place, type Site } from './site.ts';

export const RouteTable: ResourceType<RouteTableModel> = {
  armType: 'Microsoft.Network/routeTables',
  noun: 'route table',
  serviceName: 'routetables',
  condition: 'RouteTablesReady',
  tagged: true,
  ...callsOf<'network', RouteTableModel>('network', { get, createOrUpdate, $delete }),
};

/** Never updated: its routes are the cloud provider's. */
export function routeTable(site: Site, place: Place): Wanted<RouteTableModel> {
  return { type: RouteTable, ...place, create: () => basics(site, place.id) };
}
