import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import * as z from 'zod';
import { SECURITY_RULES_ANNOTATION } from '../api/names.ts';
import type { AzureCluster } from '../api/resources.ts';
import { readJson } from '../engine/annotations.ts';
import type { Wanted } from '../engine/resource.ts';
import { Group } from '../resources/group.ts';
import { LoadBalancer } from '../resources/load-balancer.ts';
import type { Site } from '../resources/site.ts';
import type { Layout } from '../cluster/layout.ts';
import type { Blueprint } from './plan.ts';
import type { Pass } from '../engine/pass.ts';
import { VirtualNetwork } from '../resources/virtual-network.ts';

const rulesSchema = z.record(z.string(), z.record(z.string(), z.string()));

/** A cluster as its own controller and that of its machines see it. */
export interface ClusterScope {
  azureCluster: AzureCluster;
  layout: Layout;
  site: Site;
}

/** By security group, the rules that were last applied, each with its description. */
export function appliedRules(azureCluster: AzureCluster): z.output<typeof rulesSchema> {
  return readJson(azureCluster, SECURITY_RULES_ANNOTATION, rulesSchema) ?? {};
}

/** What everything else of a cluster lies in or hangs on. If one of them is another object's, so is the rest. */
export function foundationsOf(layout: Layout): Wanted[] {
  return [
    { type: Group, id: layout.group, needs: [] },
    { type: VirtualNetwork, id: layout.vnet, needs: [] },
    ...layout.apiBalancers
      .slice(0, 1)
      .map(({ name }) => ({ type: LoadBalancer, id: layout.id(LoadBalancer, name), needs: [] })),
  ];
}

export function apiPortOf(cluster: Cluster | undefined): number {
  return cluster?.spec?.clusterNetwork?.apiServerPort || 6443;
}

/** Settles whose the virtual network is, on which the rest of the plan depends. */
export async function survey(
  pass: Pass,
  { azureCluster, layout, site }: ClusterScope,
  facts: Pick<Blueprint, 'apiPort' | 'zones'>,
): Promise<Blueprint> {
  const vnet = await pass.live.read(VirtualNetwork, layout.vnet);
  const isUnmanaged = vnet && pass.ownership({ type: VirtualNetwork, id: layout.vnet, needs: [] }, vnet) !== 'ours';
  return {
    ...facts,
    name: azureCluster.metadata.name,
    layout,
    site,
    inheritedRules: appliedRules(azureCluster),
    unmanaged: isUnmanaged ? { subnets: vnet.subnets?.map(({ name = '' }) => name) ?? [] } : undefined,
    exists: (id) => !isUnmanaged || pass.live.last(id) !== undefined,
  };
}
