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
  const nics = await listAll(list(arm.network, layout.spec.resourceGroup));
  const used = nics
    .filter((nic) => isOfCluster(nic.tags, site.owner) || isUntaggedLegacy(site, nic))
    .flatMap(({ ipConfigurations = [] }) => ipConfigurations.map(({ subnet }) => subnet?.id ?? ''));
  const inhabited = former.find((id) => used.some((subnet) => sameText(parentOf(subnet), id)));
  if (!inhabited) return;
  const { name, group } = addressOf(inhabited);
  const message =
    `The cluster's machines are in the virtual network ${name} of the group ${group}, and cannot move: ` +
    'set the name and resourceGroup of networkSpec.vnet back';
  throw new Failure('NetworkChanged', message);
}
