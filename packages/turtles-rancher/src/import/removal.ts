import {
  Cluster,
  edit,
  hasFinalizer,
  isDeleting,
  isKindNotServed,
  keyOf,
  removeFinalizer,
  step,
  Waiting,
  watch,
  WATCH_FILTER_LABEL,
  type Client,
  type EventReport,
  type Manager,
  type Reconciler,
  type Run,
} from '@pentad/shared-runtime';
import { FLEET_FINALIZER, IMPORT_FINALIZER, IMPORTED_ANNOTATION } from '../api/names.ts';
import { ClusterRecord } from '../rancher/kinds.ts';
import { clusterChanged, RANCHER_FAILURE, type ImportLookups } from './lookups.ts';
import { chooseRecord, ownersOf, type FleetOptions } from './record.ts';
import { isMoving } from './wanted.ts';

export interface RemovalOptions extends FleetOptions {
  watchFilter: string;
}

/** Nothing else would remove the Fleet add-on's finalizer once that add-on is off. */
export function dropFleetFinalizer(cluster: Cluster, { externalFleet }: FleetOptions): void {
  if (!externalFleet) removeFinalizer(cluster, FLEET_FINALIZER);
}

/** Keeps the Cluster from being imported again, and returns the Event that says so. */
export function markRemoved(cluster: Cluster): EventReport {
  (cluster.metadata.annotations ??= {})[IMPORTED_ANNOTATION] = 'true';
  removeFinalizer(cluster, IMPORT_FINALIZER);
  const { namespace = '', name } = cluster.metadata;
  const undo = `kubectl annotate clusters.cluster.x-k8s.io -n ${namespace} ${name} ${IMPORTED_ANNOTATION}-`;
  const message = `The cluster was removed from Rancher. To import it again, run: ${undo}`;
  return { type: 'Normal', reason: 'RemovedFromRancher', message };
}

/** Deletes every record of a Cluster that is being deleted, and lets go of them. */
export async function deleteRecords(lookups: ImportLookups, cluster: Cluster, signal: AbortSignal): Promise<void> {
  if (isMoving(cluster)) return;
  const client = lookups.rancher.client(signal);
  const records = await lookups.liveRecords(cluster.metadata, signal).catch((error: unknown) => {
    if (lookups.provesNoRancher(error)) return [];
    throw error;
  });
  await step(RANCHER_FAILURE, () => Promise.all(records.map((record) => deleteRecord(client, record))));
}

async function deleteRecord(client: Client, record: ClusterRecord): Promise<void> {
  if (!isDeleting(record)) await client.delete(ClusterRecord, record.metadata, { uid: record.metadata.uid });
  const held = await client.find(ClusterRecord, record.metadata);
  if (!held) return;
  await edit(client, { kind: ClusterRecord, object: held }, (copy) => removeFinalizer(copy, IMPORT_FINALIZER));
}

/** Follows deletion from Rancher's side. */
export function recordReconciler(
  manager: Manager,
  lookups: ImportLookups,
  options: RemovalOptions,
): Reconciler<ClusterRecord> {
  const isOurs = ({ metadata }: Cluster): boolean =>
    !options.watchFilter || metadata.labels?.[WATCH_FILTER_LABEL] === options.watchFilter;

  async function release({ object: record, signal }: Run<ClusterRecord>): Promise<void> {
    const client = manager.client.with({ signal });
    const cluster = await liveOwner(client, record);
    if (!cluster) return;
    if (!isOurs(cluster)) throw new Waiting('OtherShard', `Another instance follows ${keyOf(cluster.metadata)}`);
    if (isDeleting(cluster) || chooseRecord(await lookups.liveRecords(cluster.metadata, signal))) return;
    // Stored before the record is released: in between, the Cluster would look as if it had never been imported.
    await edit(client, { kind: Cluster, object: cluster }, (copy) => {
      dropFleetFinalizer(copy, options);
      manager.events.record(copy, markRemoved(copy));
    });
  }

  /** A Cluster that lost our finalizer never reaches its own clean-up. */
  async function followUnguardedDeletion({ object: record, signal }: Run<ClusterRecord>): Promise<void> {
    const [cluster] = ownersOf(record).map((owner) => lookups.clusters.get(owner));
    if (!cluster || !isOurs(cluster) || !isDeleting(cluster) || hasFinalizer(cluster, IMPORT_FINALIZER)) return;
    await edit(manager.client, { kind: Cluster, object: cluster }, (copy) => dropFleetFinalizer(copy, options));
    await deleteRecords(lookups, cluster, signal);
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
