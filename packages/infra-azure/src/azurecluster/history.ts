import { annotate, hasAnnotation, hasFinalizer, Stalled, type Run } from '@pentad/shared-runtime';
import { showsOwnership } from '../api/cluster-validation.ts';
import * as names from '../api/names.ts';
import type { AzureCluster } from '../api/resources.ts';
import { Ledger } from '../engine/ledger.ts';
import type { Pass } from '../engine/pass.ts';
import { Group } from '../resources/group.ts';
import { clusterNameOf } from '../services.ts';
import { foundationsOf, type ClusterScope } from './scope.ts';

/** Whether a provider has built its network, and recorded that in the spec. */
export function hasOwnNetwork(cluster: AzureCluster): boolean {
  return showsOwnership(cluster.spec.networkSpec?.vnet?.tags, clusterNameOf(cluster));
}

/** Whether a provider has worked on it: here, or where it was moved or restored from. */
export function wasBuiltBefore(cluster: AzureCluster): boolean {
  const tags = cluster.spec.networkSpec?.vnet?.tags;
  return (
    hasFinalizer(cluster, names.CLUSTER_FINALIZER) ||
    hasAnnotation(cluster, names.LEDGER_ANNOTATION) ||
    (hasOwnNetwork(cluster) && tags?.[names.MARK_TAG] === undefined)
  );
}

/** Drops what a copy has of its original's records. */
export function forgetOriginal(copy: AzureCluster): void {
  const records = [
    names.LEDGER_ANNOTATION,
    names.TOLERATED_ANNOTATION,
    names.SECURITY_RULES_ANNOTATION,
    names.GROUP_TAGS_ANNOTATION,
  ];
  for (const name of records) annotate(copy, name, undefined);
  delete copy.status;
}

/** The Go provider kept no ledger, so only without it in the past does an empty one prove that nothing was made. */
export function mayHaveBuilt({ object, ownership }: Run<AzureCluster>): boolean {
  const fromGoProvider = ownership.inherited && !hasAnnotation(object, names.NAMESPACED_TAGS_ANNOTATION);
  return fromGoProvider || new Ledger(object).ids.length > 0;
}

/** Stops a cluster whose resources are another object's, or were deleted since the object last saw them. */
export async function requireOwnFoundations(
  run: Run<AzureCluster>,
  pass: Pass,
  { layout, site }: ClusterScope,
): Promise<void> {
  const { ownership, conditions } = run;
  const type = names.OWNERSHIP_CONFIRMED;
  const group = await pass.live.read(Group, layout.group);
  const foreign = group && (await pass.findForeign(foundationsOf(layout)));
  if (foreign) {
    const refusal = pass.refusal(foreign);
    conditions.set({ type, status: 'False', reason: refusal.reason, message: refusal.message, severity: 'Error' });
    throw refusal;
  }
  const message = `It may be a copy, so it changes nothing and gets no new machines: once it is the only one, run ${ownership.adoptCommand}`;
  if (ownership.confirmed) conditions.remove(type);
  else conditions.set({ type, status: 'False', reason: 'OwnershipUnconfirmed', message, severity: 'Warning' });

  const wasBuilt = site.ledger.has(layout.group) && layout.spec.networkSpec.vnet.id;
  if (group || !wasBuilt || ownership.adopting) return;
  const advice = `delete the Cluster, or build it again with ${ownership.adoptCommand}`;
  throw new Stalled(
    'ResourceGroupGone',
    `The resource group ${layout.spec.resourceGroup} was deleted after it was built: ${advice}`,
  );
}
