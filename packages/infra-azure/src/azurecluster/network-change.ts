import { list } from '@azure/arm-network/api/networkInterfaces';
import { Failure } from '@pentad/shared-runtime';
import type { Arm } from '../arm/arm.ts';
import { addressOf, parentOf, sameText } from '../arm/id.ts';
import { listAll } from '../arm/pages.ts';
import { isOfCluster } from '../engine/tags.ts';
import { isUntaggedLegacy } from '../resources/site.ts';
import type { ClusterScope } from './scope.ts';

/** To follow the spec to another network would take the peerings and the DNS link from the machines in the old one. */
export async function refuseNetworkChange(arm: Arm, { layout, site }: ClusterScope): Promise<void> {
  const { vnet, subnets } = layout.spec.networkSpec;
  const recorded = [vnet.id ?? '', ...subnets.map(({ id = '' }) => parentOf(id))];
  const former = recorded.filter((id) => id && !sameText(id, layout.vnet));
  if (former.length === 0) return;
  const used = await listAll(list(arm.network, layout.spec.resourceGroup), (nic) => {
    const isOurs = isOfCluster(nic.tags, site.owner) || isUntaggedLegacy(site, nic);
    return isOurs ? [...new Set(nic.ipConfigurations?.map(({ subnet }) => parentOf(subnet?.id ?? '')))] : [];
  });
  const inhabited = former.find((id) => used.some((network) => sameText(network, id)));
  if (!inhabited) return;
  const { name, group } = addressOf(inhabited);
  const message =
    `The cluster's machines are in the virtual network ${name} of the group ${group}, and cannot move: ` +
    'set the name and resourceGroup of networkSpec.vnet back';
  throw new Failure('NetworkChanged', message);
}
