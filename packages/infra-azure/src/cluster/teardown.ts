import { listByResourceGroup } from '@azure/arm-resources/api/resources';
import type { Run } from '@pentad/shared-runtime';
import type { Arm } from '../arm/arm.ts';
import { addressOf, isInside, sameText } from '../arm/id.ts';
import { listAll } from '../arm/pages.ts';
import type { Tracked } from '../engine/operations.ts';
import type { Pass } from '../engine/pass.ts';
import { listed, requireDone, showSteps } from '../engine/report.ts';
import { describe, type Model, type Tags, type Wanted } from '../engine/resource.ts';
import type { Owner } from '../engine/tags.ts';
import { AvailabilitySet, hasVms } from '../resources/availability-set.ts';
import { Group } from '../resources/group.ts';
import { LoadBalancer, type BalancerModel } from '../resources/load-balancer.ts';
import { Peering } from '../resources/peering.ts';
import { PublicIp } from '../resources/public-ip.ts';
import { present } from '../resources/site.ts';
import { Subnet } from '../resources/subnet.ts';
import { sortContents, type GroupContents } from './group-contents.ts';

export interface Teardown {
  run: Run<Tracked>;
  arm: Arm;
  pass: Pass;
  owner: Owner;
  /** All that the cluster may have. */
  plan: Wanted[];
  /** If one of these is another object's, so is the rest. */
  foundations: Wanted[];
  /** Whether our groups may go with all that is in them, rather than last. */
  byGroup: boolean;
  /** Whether they go even if they hold someone's data. */
  withData: boolean;
}

/** Deletes what is ours. Throws unless it is all gone, or left for a reason that an Event gives. */
export async function deleteCluster(teardown: Teardown): Promise<void> {
  const { run, pass, plan: all, byGroup } = teardown;
  const foreign = await pass.findForeign(teardown.foundations);
  // The ledger of a copy, or of a former owner, lists another's things. Only a mark still proves anything.
  const plan = foreign
    ? all.filter(({ type }) => type.tagged).map(({ type, id, needs }) => ({ type, id, needs }))
    : all;
  const { kept, disposable, allOurs } = await inspectGroups(teardown, plan);
  const atOnce = allOurs && kept.size === 0 && byGroup;
  const steps = atOnce
    ? shortcut(plan)
    : oneByOne(
        plan.filter((wanted) => !kept.has(wanted)),
        disposable,
      );
  const progress = await pass.remove(steps);
  showSteps(run, progress, 'remove');
  requireDone(run, progress, 'remove');

  if (foreign) run.event(run.ownership.leftBehind(`the ${describe(foreign)} and what belongs to it`));
  for (const [{ id }, contents] of kept) {
    const names = contents.map((each) => each.replace(/.*\/providers\//i, ''));
    const message = `The resource group ${addressOf(id).name} is kept, because it holds what this cluster did not make: ${listed(names)}`;
    run.event({ type: 'Warning', reason: 'ResourceGroupKept', message });
  }
  const inUse = [...progress].flatMap(([wanted, state]) => ('kept' in state ? [describe(wanted)] : []));
  if (inUse.length > 0)
    run.event({ type: 'Warning', reason: 'LeftInUse', message: `Left what others still use: ${listed(inUse)}` });
}

interface Groups {
  /** Ours, with the IDs of what makes each stay. */
  kept: Map<Wanted, string[]>;
  disposable: GroupContents['disposable'];
  allOurs: boolean;
}

async function inspectGroups({ arm, pass, owner, withData }: Teardown, plan: Wanted[]): Promise<Groups> {
  const groups: Groups = { kept: new Map(), disposable: [], allOurs: true };
  const isOurs = (wanted: Wanted, tags?: Tags): boolean => pass.ownership(wanted, { tags }) === 'ours';
  for (const group of plan.filter(({ type }) => type === Group)) {
    const live = await pass.live.read(Group, group.id);
    if (!live) continue;
    groups.allOurs &&= isOurs(group, live.tags);
    const going = sameText(live.provisioningState, 'Deleting') || pass.live.operations.find(group) !== undefined;
    if (going || !isOurs(group, live.tags)) continue;
    const resources = listByResourceGroup(arm.resources, addressOf(group.id).name);
    const inside = await listAll(resources, ({ id, tags, managedBy }) => [{ id, tags, managedBy }]);
    const { disposable, data, reserved } = sortContents(inside, { plan, owner, isOurs });
    const staying = [...reserved, ...(withData ? [] : data)];
    if (staying.length > 0) groups.kept.set(group, staying);
    groups.disposable.push(...disposable);
  }
  return groups;
}

/** The plan, after the cloud provider's things. A subnet or a load balancer stays while someone's interface is in it. */
function oneByOne(plan: readonly Wanted[], disposable: Groups['disposable']): Wanted[] {
  const holders = plan.filter(({ type }) => type === Group || type === Subnet).map(({ id }) => id);
  const addresses = disposable.filter(({ type }) => type === PublicIp).map(({ id }) => id);
  const extras = disposable.map(({ type, id }): Wanted => {
    return { type, id, needs: type === LoadBalancer ? [...holders, ...addresses] : holders, owns: () => true };
  });
  return [...plan, ...extras].map((wanted) => {
    if (wanted.type === Subnet) return { ...wanted, inUse: hasInterfaces };
    if (wanted.type === AvailabilitySet) return { ...wanted, inUse: hasVms };
    return wanted.type === LoadBalancer ? { ...wanted, inUse: hasMembers } : wanted;
  });
}

function hasInterfaces({ ipConfigurations = [] }: Model & { ipConfigurations?: unknown[] }): boolean {
  return ipConfigurations.length > 0;
}

function hasMembers({ backendAddressPools = [] }: BalancerModel): boolean {
  return backendAddressPools.some(({ backendIPConfigurations = [] }) => backendIPConfigurations.length > 0);
}

/** Only what the groups would not take with them, and then the groups. */
function shortcut(plan: readonly Wanted[]): Wanted[] {
  const groups = plan.filter(({ type }) => type === Group);
  const outside = plan.filter(
    ({ type, id }) => type === Peering || (type !== Group && !groups.some((group) => isInside(id, group.id))),
  );
  const ids = groups.map(({ id }) => id);
  // The cluster's group goes first, since what is in it uses the network, which may lie in the other.
  const [own, ...others] = groups;
  return [
    ...present(own && { ...own, needs: others.map(({ id }) => id) }),
    ...others.map((group) => ({ ...group, needs: [] })),
    ...outside.map((wanted) => ({ ...wanted, needs: [...wanted.needs, ...ids] })),
  ];
}
