import {
  beside,
  findOwner,
  isDeleting,
  isNamespaceTerminating,
  isProtected,
  requireUnprotected,
  type Client,
  type KubeObject,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';

/** A protected cluster or pool may still replace and remove machines, but does not lose them to its own deletion. */
export async function requireUnprotectedAtEnd(
  client: Client,
  object: KubeObject,
  { endsWith }: { endsWith: readonly KubeObject[] },
): Promise<void> {
  if (!isProtected(object)) return;
  const name = findOwner(object, Cluster)?.name ?? object.metadata.labels?.[CLUSTER_NAME_LABEL] ?? object.metadata.name;
  // Asked of the server: when all is deleted at once, a cache may show a machine's deletion first.
  const related = await Promise.all([
    client.find(Cluster, beside(object, name)),
    ...[object, ...endsWith].map(async (each) => client.find(await client.discover(each), each.metadata)),
  ]);
  const isEnding = related.some((each) => !each || isDeleting(each)) || (await isNamespaceTerminating(client, object));
  if (isEnding) requireUnprotected(object, 'delete its machines');
}
