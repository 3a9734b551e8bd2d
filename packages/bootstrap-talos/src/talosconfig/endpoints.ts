import { isDeleting } from '@pentad/shared-runtime';
import type { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import { ANNOTATIONS } from '../api/names.ts';
import { splitList } from './patch-secrets.ts';

/**
 * Where talosctl should connect. A shared address is no good: it follows etcd's leader, so it is gone just when the
 * Talos API is needed most.
 */
export function clientEndpoints(
  cluster: Cluster,
  controlPlane: readonly Machine[],
  virtualIps: readonly string[],
): string[] {
  const chosen = splitList(cluster.metadata.annotations?.[ANNOTATIONS.clientEndpoints]);
  if (chosen.length > 0) return [...new Set(chosen)];
  const addresses = controlPlane
    .filter((machine) => !isDeleting(machine))
    .flatMap((machine) => machine.status?.addresses ?? [])
    .filter(({ type, address }) => (type === 'InternalIP' || type === 'ExternalIP') && !virtualIps.includes(address));
  return [...new Set(addresses.map(({ address }) => address))].sort();
}
