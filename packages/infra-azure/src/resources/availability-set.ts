import type { AvailabilitySet as SetModel } from '@azure/arm-compute';
import { $delete, createOrUpdate, get } from '@azure/arm-compute/api/availabilitySets';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Site } from './site.ts';

export const AvailabilitySet: ResourceType<SetModel> = {
  armType: 'Microsoft.Compute/availabilitySets',
  noun: 'availability set',
  serviceName: 'availabilitysets',
  condition: 'AvailabilitySetReady',
  tagged: true,
  lane: (id) => id,
  ...callsOf<'compute', SetModel>('compute', { get, createOrUpdate, $delete }),
};

export function availabilitySet(site: Site, id: string, faultDomains?: number): Wanted<SetModel> {
  return {
    type: AvailabilitySet,
    id,
    needs: [],
    create: () => ({ ...basics(site, id, 'common'), sku: { name: 'Aligned' }, platformFaultDomainCount: faultDomains }),
    shared: ({ virtualMachines = [] }) => virtualMachines.length > 0,
  };
}
