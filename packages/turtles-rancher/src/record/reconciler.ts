import {
  edit,
  hasAnnotation,
  hasFinalizer,
  isDeleting,
  isKindNotServed,
  keyOf,
  OWNER_ANNOTATION,
  Waiting,
  watch,
  WATCH_FILTER_LABEL,
  type Client,
  type Manager,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { IMPORT_FINALIZER } from '../api/names.ts';
import { clusterChanged, type ImportLookups } from '../import/lookups.ts';
import { belongsTo, chooseRecord, markOn, ownersOf, type FleetOptions } from '../import/record.ts';
import { deleteRecords, dropFleetFinalizer, markRemoved, removalEvent } from '../import/removal.ts';
import { isMoving } from '../import/wanted.ts';
import type { ClusterRecord } from '../rancher/kinds.ts';

export interface RecordOptions extends FleetOptions {
  watchFilter: string;
}

/** Follows deletion from Rancher's side. */
export function recordReconciler(
  manager: Manager,
  lookups: ImportLookups,
  options: RecordOptions,
): Reconciler<ClusterRecord> {
  const isOurs = ({ metadata }: Cluster): boolean =>
    !options.watchFilter || metadata.labels?.[WATCH_FILTER_LABEL] === options.watchFilter;

  async function release({ object: record, signal }: Run<ClusterRecord>): Promise<void> {
    const client = manager.client.with({ signal });
    const cluster = await liveOwner(client, record);
    if (!cluster || !belongsTo(record, cluster)) return;
    if (!isOurs(cluster)) throw new Waiting('OtherShard', `Another instance follows ${keyOf(cluster.metadata)}`);
    if (isDeleting(cluster)) return;
    const records = await lookups.liveRecords(cluster.metadata, signal);
    if (chooseRecord(records.filter((each) => belongsTo(each, cluster)))) return;
    // Stored before the record is released: in between, the Cluster would look as if it had never been imported.
    const isStored = await edit(client, { kind: Cluster, object: cluster }, (copy) => {
      dropFleetFinalizer(copy, options);
      markRemoved(copy);
    });
    if (isStored) manager.events.record(cluster, removalEvent(cluster));
  }

  /** A Cluster that the Go controller left without its finalizer never reaches its own clean-up. */
  async function followUnguardedDeletion({ object: record, signal }: Run<ClusterRecord>): Promise<void> {
    const [cluster] = ownersOf(record).map((owner) => lookups.clusters.get(owner));
    if (!cluster || !isOurs(cluster) || !isDeleting(cluster) || hasFinalizer(cluster, IMPORT_FINALIZER)) return;
    if (hasAnnotation(cluster, OWNER_ANNOTATION) || markOn(record) !== undefined || isMoving(cluster)) return;
    await edit(manager.client, { kind: Cluster, object: cluster }, (copy) => dropFleetFinalizer(copy, options));
    await deleteRecords(lookups.rancher.client(signal), [record]);
  }

  return {
    name: 'rancher-record',
    for: lookups.records,
    when: (_, record) => isDeleting(record),
    watches: [watch(lookups.clusters, ({ metadata }) => lookups.cachedRecords(metadata), clusterChanged)],
    watchFilter: false,
    status: { owned: [], observedGeneration: false, events: false },
    backoff: { baseMs: 100, maxMs: 30_000 },
    finalizer: { name: IMPORT_FINALIZER, deferred: true, cleanup: release },
    reconcile: followUnguardedDeletion,
  };
}

async function liveOwner(client: Client, record: ClusterRecord): Promise<Cluster | undefined> {
  const [owner] = ownersOf(record);
  try {
    return owner && (await client.find(Cluster, owner));
  } catch (error) {
    if (isKindNotServed(error)) return undefined;
    throw error;
  }
}
