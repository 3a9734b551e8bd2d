import type { PrivateLinkService as ServiceModel } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/privateLinkServices';
import type { PrivateLinkSpec } from '../api/network-spec.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { partId } from './load-balancer.ts';
import { basics, type Site } from './site.ts';

export const PrivateLink: ResourceType<ServiceModel> = {
  armType: 'Microsoft.Network/privateLinkServices',
  noun: 'private link service',
  serviceName: 'privatelinks',
  condition: 'PrivateLinksReady',
  tagged: true,
  ...callsOf<'network', ServiceModel>('network', { get, createOrUpdate, $delete }),
};

export interface PrivateLinkPlan {
  id: string;
  balancer: string;
  spec: PrivateLinkSpec;
  /** Each with the ID of its subnet. */
  addresses: { subnet: string; allocationMethod: string; privateIPAddress?: string }[];
}

export function privateLink(site: Site, { id, balancer, spec, addresses }: PrivateLinkPlan): Wanted<ServiceModel> {
  const editable = (live?: ServiceModel): ServiceModel => ({
    loadBalancerFrontendIpConfigurations: spec.lbFrontendIPConfigNames?.map((name) => ({
      id: partId(balancer, 'frontendIPConfigurations', name),
    })),
    ipConfigurations: addresses.map(({ subnet, allocationMethod, privateIPAddress }, index) => ({
      name: live?.ipConfigurations?.[index]?.name ?? `natipconfig-${index + 1}`,
      primary: index === 0,
      subnet: { id: subnet },
      privateIPAllocationMethod: allocationMethod,
      privateIPAddress: privateIPAddress || undefined,
    })),
    visibility: { subscriptions: spec.allowedSubscriptions ?? [] },
    autoApproval: { subscriptions: spec.autoApprovedSubscriptions ?? [] },
    enableProxyProtocol: spec.enableProxyProtocol ?? false,
  });
  return {
    type: PrivateLink,
    id,
    needs: [balancer, ...addresses.map(({ subnet }) => subnet)],
    create: () => ({ ...basics(site, id), ...editable() }),
    update: (live, { ours }) => (ours && gist(live) !== gist(editable()) ? { ...live, ...editable(live) } : undefined),
  };
}

function gist(model: ServiceModel): string {
  const addresses = model.ipConfigurations?.map(({ subnet, privateIPAllocationMethod, privateIPAddress }) => [
    subnet?.id,
    privateIPAllocationMethod === 'Static' && privateIPAddress,
  ]);
  const frontends = model.loadBalancerFrontendIpConfigurations?.map(({ id }) => id);
  const access = [model.visibility, model.autoApproval].map((each) => (each?.subscriptions ?? []).toSorted());
  return JSON.stringify([addresses, frontends, access, model.enableProxyProtocol ?? false]).toLowerCase();
}
