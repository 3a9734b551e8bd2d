import { hasAnnotation, isConditionTrue, isDeleting, type Cluster, type KubeObject } from '@pentad/shared-runtime';
import { AUTO_IMPORT_LABEL, DELETE_FOR_MOVE_ANNOTATION, IMPORTED_ANNOTATION } from '../api/names.ts';

export const CONTROL_PLANE_AVAILABLE = 'ControlPlaneAvailable';

/** The Cluster's own label decides if it is there, and else its Namespace's. */
export function isWanted(cluster: Cluster, namespace: KubeObject | undefined): boolean {
  const value = cluster.metadata.labels?.[AUTO_IMPORT_LABEL] ?? namespace?.metadata.labels?.[AUTO_IMPORT_LABEL];
  return /^(1|t|T|true|True|TRUE)$/.test(value ?? '');
}

/** `clusterctl move` deletes its original of a Cluster that lives on elsewhere. */
export function isMoving(cluster: Cluster): boolean {
  return hasAnnotation(cluster, DELETE_FOR_MOVE_ANNOTATION);
}

export function isBlocked(cluster: Cluster): boolean {
  return hasAnnotation(cluster, IMPORTED_ANNOTATION) || isDeleting(cluster) || isMoving(cluster);
}

export function isControlPlaneUp({ spec, status }: Cluster): boolean {
  if (isConditionTrue(status?.conditions, CONTROL_PLANE_AVAILABLE)) return true;
  // Core mirrors that condition from a control plane object, so a Cluster of bare Machines never gets it.
  return !spec?.controlPlaneRef && isConditionTrue(status?.conditions, 'ControlPlaneInitialized');
}
