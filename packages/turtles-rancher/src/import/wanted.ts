import { hasAnnotation, isConditionTrue, isDeleting, type KubeObject } from '@pentad/shared-runtime';
import type { Cluster } from '@pentad/shared-runtime/cluster-api';
import { closestName } from '@pentad/shared-runtime/data';
import {
  AUTO_IMPORT_LABEL,
  DELETE_FOR_MOVE_ANNOTATION,
  DISABLE_FLEET_LABEL,
  IMPORTED_ANNOTATION,
  TRUE_LABEL,
} from '../api/names.ts';

export const CONTROL_PLANE_AVAILABLE = 'ControlPlaneAvailable';

/** The Cluster's own label decides if it is there, and else its Namespace's. */
function importLabelOf(cluster: Cluster, namespace: KubeObject | undefined): string {
  return cluster.metadata.labels?.[AUTO_IMPORT_LABEL] ?? namespace?.metadata.labels?.[AUTO_IMPORT_LABEL] ?? '';
}

export function isWanted(cluster: Cluster, namespace: KubeObject | undefined): boolean {
  return TRUE_LABEL.test(importLabelOf(cluster, namespace));
}

/** What looks like a wish to import the Cluster, and is not one. */
export function labelMistake(cluster: Cluster, namespace: KubeObject | undefined): string | undefined {
  const value = importLabelOf(cluster, namespace);
  if (/^(y|yes|on|enabled?|true)$/i.test(value) && !isWanted(cluster, namespace)) {
    return `The label ${AUTO_IMPORT_LABEL} is "${value}", which counts as false: set it to true to import the cluster`;
  }
  const known = [AUTO_IMPORT_LABEL, DISABLE_FLEET_LABEL];
  for (const name of Object.keys({ ...namespace?.metadata.labels, ...cluster.metadata.labels })) {
    const meant = known.includes(name) ? undefined : closestName(name, known);
    if (meant) return `The label ${name} has no meaning: rename it to ${meant}, or remove it`;
  }
  return undefined;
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
