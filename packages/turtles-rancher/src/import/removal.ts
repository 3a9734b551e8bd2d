import {
  edit,
  isDeleting,
  removeFinalizer,
  step,
  type Client,
  type EventReport,
  type Run,
} from '@pentad/shared-runtime';
import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { FLEET_FINALIZER, IMPORT_FINALIZER, IMPORTED_ANNOTATION, RECORD_NAME_ANNOTATION } from '../api/names.ts';
import { ClusterRecord } from '../rancher/kinds.ts';
import { RANCHER_FAILURE, type ImportLookups } from './lookups.ts';
import { markOn, type FleetOptions } from './record.ts';
import { isMoving } from './wanted.ts';

/** Nothing else would remove the Fleet add-on's finalizer once that add-on is off. */
export function dropFleetFinalizer(cluster: Cluster, { externalFleet }: FleetOptions): void {
  if (!externalFleet) removeFinalizer(cluster, FLEET_FINALIZER);
}

/** Keeps the Cluster from being imported again. */
export function markRemoved(cluster: Cluster): void {
  const annotations = (cluster.metadata.annotations ??= {});
  annotations[IMPORTED_ANNOTATION] = 'true';
  delete annotations[RECORD_NAME_ANNOTATION];
  removeFinalizer(cluster, IMPORT_FINALIZER);
}

export function removalEvent(cluster: Cluster): EventReport {
  const { namespace = '', name } = cluster.metadata;
  const undo = `kubectl annotate clusters.cluster.x-k8s.io -n ${namespace} ${name} ${IMPORTED_ANNOTATION}-`;
  const message = `The cluster was removed from Rancher. To import it again, run: ${undo}`;
  return { type: 'Normal', reason: 'RemovedFromRancher', message };
}

/** Deletes the records of a Cluster that is being deleted, and names those that are not its own to delete. */
export async function deleteOwnRecords(lookups: ImportLookups, run: Run<Cluster>): Promise<void> {
  const { object: cluster, ownership, signal } = run;
  if (isMoving(cluster)) return;
  const records = await lookups.liveRecords(cluster.metadata, signal).catch((error: unknown) => {
    if (lookups.provesNoRancher(error)) return [];
    throw error;
  });
  const own = records.filter((record) => ownership.confirmed && ownership.owns(markOn(record)));
  await deleteRecords(lookups.rancher.client(signal), own);
  const left = records.filter((record) => !own.includes(record)).map(({ metadata }) => metadata.name);
  if (left.length > 0) run.event(ownership.leftBehind(`Rancher's record ${left.join(', ')}`));
}

export async function deleteRecords(client: Client, records: readonly ClusterRecord[]): Promise<void> {
  await step(RANCHER_FAILURE, () => Promise.all(records.map((record) => deleteRecord(client, record))));
}

async function deleteRecord(client: Client, record: ClusterRecord): Promise<void> {
  if (!isDeleting(record)) await client.delete(ClusterRecord, record.metadata, { uid: record.metadata.uid });
  const held = await client.find(ClusterRecord, record.metadata);
  if (!held) return;
  await edit(client, { kind: ClusterRecord, object: held }, (copy) => removeFinalizer(copy, IMPORT_FINALIZER));
}
