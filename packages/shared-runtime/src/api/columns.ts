import { PAUSED, READY } from '../conditions/condition.ts';

/** A column of `kubectl get`. */
export interface Column {
  name: string;
  type: 'string' | 'integer' | 'boolean' | 'date';
  jsonPath: string;
  /** 1 shows it only with `-o wide`. */
  priority?: number;
}

export function textColumn(name: string, jsonPath: string): Column {
  return { name, type: 'string', jsonPath };
}

export function conditionColumn(
  name: string,
  type: string,
  field: 'status' | 'reason' | 'message' | 'severity',
): Column {
  return textColumn(name, `.status.conditions[?(@.type=="${type}")].${field}`);
}

export function ownerColumn(kind: string): Column {
  return textColumn(kind, `.metadata.ownerReferences[?(@.kind=="${kind}")].name`);
}

export function wide(column: Column): Column {
  return { ...column, priority: 1 };
}

export const AGE_COLUMN: Column = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };
export const CLUSTER_COLUMN = textColumn('Cluster', ".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']");

/** The same for every kind. A pause has its own column: Cluster API passes `Ready` on to an object's owners. */
export const READY_COLUMNS: readonly Column[] = [
  conditionColumn('Ready', READY, 'status'),
  conditionColumn('Paused', PAUSED, 'status'),
  conditionColumn('Reason', READY, 'reason'),
  conditionColumn('Message', READY, 'message'),
];
