import type { AvailabilitySet as SetModel } from '@azure/arm-compute';
import { $delete, createOrUpdate, get } from '@azure/arm-compute/api/availabilitySets';
import { MARK_TAG } from '../api/names.ts';
import { callsOf, type Model, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Site } from './site.ts';

export const AvailabilitySet: ResourceType<SetModel> = {
  armType: 'Microsoft.Compute/availabilitySets',
  noun: 'availability set',
  serviceName: 'availabilitysets',
  condition: 'AvailabilitySetReady',
  tagged: 'shared',
  lane: (id) => id,
  ...callsOf<'compute', SetModel>('compute', { get, createOrUpdate, $delete }),
};

export function hasVms({ virtualMachines = [] }: SetModel & Model): boolean {
  return virtualMachines.length > 0;
}

export function availabilitySet(site: Site, id: string, faultDomains?: number): Wanted<SetModel> {
  return {
    type: AvailabilitySet,
    id,
    needs: [],
    create() {
      const { location, tags: all } = basics(site, id, 'common');
      // No single machine owns it.
      const { [MARK_TAG]: mark, ...tags } = all;
      return { location, tags, sku: { name: 'Aligned' }, platformFaultDomainCount: faultDomains };
    },
    inUse: hasVms,
  };
}
