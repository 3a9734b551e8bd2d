import { listByResourceGroup } from '@azure/arm-resources/api/resources';
import { hasAnnotation, type Run } from '@pentad/shared-runtime';
import { NAMESPACED_TAGS_ANNOTATION } from '../api/names.ts';
import type { AzureCluster } from '../api/resources.ts';
import type { Arm } from '../arm/arm.ts';
import { unlessAbsent } from '../arm/error.ts';
import { addressOf, isInside, sameText } from '../arm/id.ts';
import { Ledger } from '../engine/ledger.ts';
import { withLeftovers } from '../engine/leftovers.ts';
import type { Pass } from '../engine/pass.ts';
import { requireDone, showSteps } from '../engine/report.ts';
import type { Wanted } from '../engine/resource.ts';
import { hasAnyOwner } from '../engine/tags.ts';
import { Group } from '../resources/group.ts';
import { Peering } from '../resources/peering.ts';
import { present } from '../resources/site.ts';
import { CLUSTER_TYPES, clusterPlan, type Blueprint } from './plan.ts';

export interface Teardown {
  arm: Arm;
  pass: Pass;
  /** The cluster's own. */
  ledger: Ledger;
  blueprint: Blueprint;
}

/** Only for a cluster that was ours from the start does an empty ledger prove that nothing was made. */
export function mayHaveBuilt(cluster: AzureCluster): boolean {
  return !hasAnnotation(cluster, NAMESPACED_TAGS_ANNOTATION) || new Ledger(cluster).ids.length > 0;
}

interface Demolition {
  plan: Wanted[];
  /** Our groups that hold something that is not ours, and so must stay. */
  kept: Map<Wanted, string>;
  /** Whether deleting the groups takes all that is in them, the machines too. */
  whole: boolean;
}

export async function planDemolition({ arm, pass, ledger, blueprint }: Teardown): Promise<Demolition> {
  const plan = withLeftovers(clusterPlan(blueprint), ledger, CLUSTER_TYPES);
  const kept = new Map<Wanted, string>();
  let whole = true;
  for (const wanted of plan.filter(({ type }) => type === Group)) {
    const live = await pass.live.read(Group, wanted.id);
    if (!live) continue;
    const ours = pass.ownership(wanted, live) === 'ours';
    const going = sameText(live.provisioningState, 'Deleting') || pass.live.operations.find(wanted) !== undefined;
    const guest = ours && !going ? await findGuest({ arm, pass, plan }, wanted.id) : undefined;
    if (guest) kept.set(wanted, guest);
    whole &&= ours && !guest;
  }
  return { plan, kept, whole };
}

/** Something in our group that the user brought, or another cluster owns. What the cloud provider made is no guest. */
async function findGuest(scope: { arm: Arm; pass: Pass; plan: Wanted[] }, group: string): Promise<string | undefined> {
  const { arm, pass, plan } = scope;
  const inside = await unlessAbsent(Array.fromAsync(listByResourceGroup(arm.resources, addressOf(group).name)));
  return inside?.find(({ id = '', tags }) => {
    const planned = plan.find((wanted) => sameText(wanted.id, id));
    if (!planned && !hasAnyOwner(tags)) return false;
    return pass.ownership(planned ?? { type: Group, id, needs: [] }, { tags }) !== 'ours';
  })?.id;
}

/** Deletes what is ours. Throws a wait unless it is all gone. */
export async function demolish(run: Run<AzureCluster>, teardown: Teardown, clusterIsDeleting: boolean): Promise<void> {
  const { plan, kept, whole } = await planDemolition(teardown);
  const steps = whole && clusterIsDeleting ? shortcut(plan) : plan.filter((wanted) => !kept.has(wanted));
  const progress = await teardown.pass.remove(steps);
  showSteps(run, progress, 'remove');
  requireDone(run, progress, 'remove');
  for (const [{ id }, guest] of kept) {
    const message = `The resource group ${addressOf(id).name} is kept, because ${guest} is not this cluster's`;
    run.event({ type: 'Warning', reason: 'ResourceGroupKept', message });
  }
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
