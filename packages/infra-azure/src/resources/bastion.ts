import type { BastionHost } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/bastionHosts';
import type { Bastion as BastionSpec } from '../api/cluster-defaults.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Site } from './site.ts';

export const Bastion: ResourceType<BastionHost> = {
  armType: 'Microsoft.Network/bastionHosts',
  noun: 'bastion host',
  serviceName: 'bastionhosts',
  condition: 'BastionHostReady',
  tagged: true,
  ...callsOf<'network', BastionHost>('network', { get, createOrUpdate, $delete }),
};

export interface BastionPlan {
  id: string;
  subnet: string;
  ip: string;
  spec: BastionSpec;
}

export function bastion(site: Site, { id, subnet, ip, spec }: BastionPlan): Wanted<BastionHost> {
  const addresses = { subnet: { id: subnet }, publicIPAddress: { id: ip }, privateIPAllocationMethod: 'Dynamic' };
  return {
    type: Bastion,
    id,
    needs: [subnet, ip],
    create: () => ({
      ...basics(site, id, 'Bastion'),
      sku: { name: spec.sku ?? 'Basic' },
      enableTunneling: spec.enableTunneling,
      ipConfigurations: [{ name: `${spec.name}-bastionIP`, ...addresses }],
    }),
  };
}
