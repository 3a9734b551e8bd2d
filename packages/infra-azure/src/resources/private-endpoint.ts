import type { PrivateEndpoint as EndpointModel } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/privateEndpoints';
import type { PrivateEndpointSpec } from '../api/network-spec.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import { basics, type Place, type Site } from './site.ts';

export const PrivateEndpoint: ResourceType<EndpointModel> = {
  armType: 'Microsoft.Network/privateEndpoints',
  noun: 'private endpoint',
  serviceName: 'privateendpoints',
  condition: 'PrivateEndpointsReady',
  tagged: true,
  ...callsOf<'network', EndpointModel>('network', { get, createOrUpdate, $delete }),
};

export interface EndpointPlan extends Place {
  subnet: string;
  spec: PrivateEndpointSpec;
}

export function privateEndpoint(site: Site, { id, needs, subnet, spec }: EndpointPlan): Wanted<EndpointModel> {
  const connections = spec.privateLinkServiceConnections?.map((connection, index) => ({
    name: connection.name || `${spec.name}-${index}`,
    privateLinkServiceId: connection.privateLinkServiceID,
    groupIds: connection.groupIDs,
    requestMessage: connection.requestMessage,
  }));
  const groupId = connections?.[0]?.groupIds?.[0];
  const editable: EndpointModel = {
    [spec.manualApproval ? 'manualPrivateLinkServiceConnections' : 'privateLinkServiceConnections']: connections,
    applicationSecurityGroups: spec.applicationSecurityGroups?.map((group) => ({ id: group })) ?? [],
  };
  return {
    type: PrivateEndpoint,
    id,
    needs: [...needs, subnet],
    create: () => ({
      ...basics(site, id),
      ...editable,
      location: spec.location || site.location,
      subnet: { id: subnet },
      customNetworkInterfaceName: spec.customNetworkInterfaceName,
      ipConfigurations: spec.privateIPAddresses?.map((privateIPAddress, index) => ({
        name: `${spec.name}-ip-${index}`,
        privateIPAddress,
        groupId,
        memberName: groupId,
      })),
    }),
    update: (live, { ours }) => (ours && gist(live) !== gist(editable) ? { ...live, ...editable } : undefined),
  };
}

function gist(model: EndpointModel): string {
  const { privateLinkServiceConnections: automatic = [], manualPrivateLinkServiceConnections: manual = [] } = model;
  const services = [...automatic, ...manual].map(({ privateLinkServiceId }) => privateLinkServiceId);
  const ids = [...services, ...(model.applicationSecurityGroups ?? []).map(({ id }) => id)];
  return String(ids.map((id) => id?.toLowerCase()).sort());
}
