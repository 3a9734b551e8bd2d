import { addressOf, sameText } from '../arm/id.ts';
import type { ResourceType, Tags, Wanted } from '../engine/resource.ts';
import { hasAnyOwner, isOfCluster, tagValue, type Owner } from '../engine/tags.ts';
import { AvailabilitySet } from '../resources/availability-set.ts';
import { LoadBalancer } from '../resources/load-balancer.ts';
import { PublicIp } from '../resources/public-ip.ts';

export interface Listed {
  id?: string;
  tags?: Tags;
  managedBy?: string;
}

/** What one of our resource groups holds, beside what the cluster's plan has and is ours. */
export interface GroupContents {
  /** Holds no data, and is useless without the cluster: the cloud provider's addresses and load balancers. */
  disposable: { type: ResourceType; id: string }[];
  /** The IDs of what may hold someone's data. */
  data: string[];
  /** The IDs of what another cluster owns, or the spec names as the user's. No option deletes these. */
  reserved: string[];
}

/** The cloud provider's name for a cluster, unless it is told another. */
const DEFAULT_CLUSTER_NAME = 'kubernetes';

export function sortContents(
  listed: readonly Listed[],
  { plan, owner, isOurs }: { plan: readonly Wanted[]; owner: Owner; isOurs: (wanted: Wanted, tags?: Tags) => boolean },
): GroupContents {
  const contents: GroupContents = { disposable: [], data: [], reserved: [] };
  const planned = new Map(plan.map((wanted) => [wanted.id.toLowerCase(), wanted]));
  const isOfAnother = ({ tags }: Listed): boolean => hasAnyOwner(tags) && !isOfCluster(tags, owner);
  const names = listed.some(isOfAnother) ? [owner.cluster] : [owner.cluster, DEFAULT_CLUSTER_NAME];
  for (const { id = '', tags, managedBy = '' } of listed) {
    // The interface of a private endpoint comes and goes with it.
    if (planned.has(managedBy.toLowerCase())) continue;
    const wanted = planned.get(id.toLowerCase());
    if (wanted && isOurs(wanted, tags)) continue;
    const type = disposableType({ id, tags }, owner, names);
    if (wanted || isOfAnother({ tags })) contents.reserved.push(id);
    else if (type) contents.disposable.push({ type, id });
    else contents.data.push(id);
  }
  return contents;
}

function disposableType({ id = '', tags }: Listed, owner: Owner, clusterNames: string[]): ResourceType | undefined {
  const { type, name } = addressOf(id);
  const isNamed = (text: string | undefined): boolean => clusterNames.some((each) => sameText(each, text));
  // The last two machines of a set may each have seen the other still in it.
  if (sameText(type, AvailabilitySet.armType) && isOfCluster(tags, owner)) return AvailabilitySet;
  if (hasAnyOwner(tags)) return undefined;
  if (sameText(type, LoadBalancer.armType) && isNamed(name.replace(/-internal$/i, ''))) return LoadBalancer;
  const cluster = tagValue(tags, 'k8s-azure-cluster-name') ?? tagValue(tags, 'kubernetes-cluster-name');
  return sameText(type, PublicIp.armType) && isNamed(cluster) ? PublicIp : undefined;
}
