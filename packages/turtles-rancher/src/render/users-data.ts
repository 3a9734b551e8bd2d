import { CustomResourceDefinition, groupOf, Namespace } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { isKind, type Manifest } from './manifest.ts';

const VOLUMES = ['PersistentVolume', 'PersistentVolumeClaim'].map((kind) => ({ group: '', kind }));
const CLUSTER_GROUPS = ['', 'infrastructure.', 'controlplane.', 'bootstrap.'].map((prefix) => prefix + Cluster.group);

/**
 * Kinds whose deletion takes users' objects, disks or machines with it, or the identity that those are reached with.
 * Additional manifests may hold any of them. They are applied, but never deleted and never given an owner.
 */
export function holdsUsersData(type: Pick<Manifest, 'apiVersion' | 'kind'>): boolean {
  return (
    isKind(type, CustomResourceDefinition, Namespace, ...VOLUMES) || CLUSTER_GROUPS.includes(groupOf(type.apiVersion))
  );
}
