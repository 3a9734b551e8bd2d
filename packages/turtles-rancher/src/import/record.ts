import {
  addFinalizer,
  annotate,
  hasFinalizer,
  isConditionTrue,
  isDeleting,
  markOf,
  READY,
  type Draft,
  type ObjectRef,
} from '@pentad/shared-runtime';
import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { cloneJson, jsonEqual, sortedBy } from '@pentad/shared-runtime/data';
import {
  COPIED_LABELS_ANNOTATION,
  CREATOR_ANNOTATION,
  DESCRIPTION_ANNOTATION,
  EXTERNAL_FLEET_ANNOTATION,
  FLEET_MIGRATED_ANNOTATION,
  FLEET_NAMESPACE,
  FLEET_WORKSPACE_ANNOTATION,
  IMPORT_FINALIZER,
  MARK_ANNOTATION,
  NO_CREATOR_RBAC_ANNOTATION,
  NOT_COPIED,
  OWNED_LABEL,
  OWNER_NAME_LABEL,
  OWNER_NAMESPACE_LABEL,
  VERSION_MANAGEMENT_ANNOTATION,
} from '../api/names.ts';
import type { ClusterRecord } from '../rancher/kinds.ts';

const DEFAULT_DESCRIPTION = 'CAPI cluster imported to Rancher';

export interface FleetOptions {
  /** Whether the Fleet add-on provider registers clusters with Fleet, in Rancher's place. */
  externalFleet: boolean;
}

export interface RecordSettings extends FleetOptions {
  mark: string;
}

export function ownerLabels({ namespace = '', name }: ObjectRef): Record<string, string> {
  return { [OWNED_LABEL]: '', [OWNER_NAME_LABEL]: name, [OWNER_NAMESPACE_LABEL]: namespace };
}

/** The Cluster that the record stands for, as a list of none or one. */
export function ownersOf({ metadata: { labels = {} } }: ClusterRecord): ObjectRef[] {
  const { [OWNER_NAME_LABEL]: name, [OWNER_NAMESPACE_LABEL]: namespace } = labels;
  return name && namespace ? [{ namespace, name }] : [];
}

export function markOn(record: ClusterRecord): string | undefined {
  return record.metadata.annotations?.[MARK_ANNOTATION];
}

/** For the controllers that follow the import: its finalizer is on a Cluster only once its records are proved its own. */
export function belongsTo(record: ClusterRecord, cluster: Cluster): boolean {
  return markOn(record) === undefined ? hasFinalizer(cluster, IMPORT_FINALIZER) : markOn(record) === markOf(cluster);
}

export function isRecordReady(record: ClusterRecord): boolean {
  return isConditionTrue(record.status?.conditions, READY);
}

/** Of the records that are not being deleted, a Ready one, or else the oldest. */
export function chooseRecord(records: readonly ClusterRecord[]): ClusterRecord | undefined {
  const rank = (record: ClusterRecord): string =>
    [isRecordReady(record) ? 0 : 1, record.metadata.creationTimestamp, record.metadata.name].join();
  return sortedBy(records, rank).find((record) => !isDeleting(record));
}

export function newRecord(name: string, cluster: Cluster, options: RecordSettings): Draft<ClusterRecord> {
  const record = {
    metadata: {
      name,
      annotations: { [VERSION_MANAGEMENT_ANNOTATION]: 'false', [FLEET_MIGRATED_ANNOTATION]: FLEET_NAMESPACE },
    },
    spec: { displayName: cluster.metadata.name, description: DEFAULT_DESCRIPTION },
  } as Draft<ClusterRecord> as ClusterRecord;
  syncRecord(record, cluster, options);
  return cloneJson(record);
}

/** A record is never written only to mark it. */
export function needsSync(record: ClusterRecord, cluster: Cluster, options: FleetOptions): boolean {
  const copy = cloneJson(record);
  syncFields(copy, cluster, options);
  return !jsonEqual(copy, record);
}

/** Brings the fields that are ours up to date, in place. The others are Rancher's, or its users'. */
export function syncRecord(record: ClusterRecord, cluster: Cluster, settings: RecordSettings): void {
  syncFields(record, cluster, settings);
  annotate(record, MARK_ANNOTATION, settings.mark);
}

function syncFields(record: ClusterRecord, cluster: Cluster, { externalFleet }: FleetOptions): void {
  addFinalizer(record, IMPORT_FINALIZER);
  const annotations = (record.metadata.annotations ??= {});
  // Rancher's admission refuses the two together.
  if (annotations[CREATOR_ANNOTATION] === undefined) annotations[NO_CREATOR_RBAC_ANNOTATION] = 'true';
  setOrRemove(annotations, EXTERNAL_FLEET_ANNOTATION, externalFleet ? 'true' : undefined);
  syncLabels(record, cluster);

  const { [DESCRIPTION_ANNOTATION]: description, [FLEET_WORKSPACE_ANNOTATION]: workspace } =
    cluster.metadata.annotations ?? {};
  // The record's copy of the annotation tells a description of ours from one that was typed into Rancher.
  if (description || annotations[DESCRIPTION_ANNOTATION] === record.spec?.description) {
    (record.spec ??= {}).description = description || DEFAULT_DESCRIPTION;
  }
  setOrRemove(annotations, DESCRIPTION_ANNOTATION, description);
  if (workspace) (record.spec ??= {}).fleetWorkspaceName = workspace;
}

function syncLabels({ metadata }: ClusterRecord, cluster: Cluster): void {
  const annotations = (metadata.annotations ??= {});
  const before = annotations[COPIED_LABELS_ANNOTATION]?.split(',') ?? [];
  const kept = Object.entries(metadata.labels ?? {}).filter(([key]) => !before.includes(key));
  const copied = Object.entries(cluster.metadata.labels ?? {}).filter(([key]) => !NOT_COPIED.test(key));
  metadata.labels = { ...Object.fromEntries([...kept, ...copied]), ...ownerLabels(cluster.metadata) };
  const copiedKeys = copied.map(([key]) => key).sort();
  setOrRemove(annotations, COPIED_LABELS_ANNOTATION, copiedKeys.join());
}

function setOrRemove(annotations: Record<string, string>, key: string, value: string | undefined): void {
  if (value) annotations[key] = value;
  else delete annotations[key];
}
