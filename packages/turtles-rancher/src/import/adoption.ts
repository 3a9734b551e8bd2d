import {
  annotate,
  beside,
  edit,
  findOwner,
  isDeleting,
  isKindNotServed,
  isOwnedBy,
  Stalled,
  Waiting,
  type Client,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { MIGRATED_ANNOTATION, OWNED_LABEL } from '../api/names.ts';
import { ClusterRecord, ProvisioningCluster } from '../rancher/kinds.ts';
import { syncRecord, type RecordSettings } from './record.ts';

const SUFFIX = '-capi';
/** On a record that Rancher made for a provisioning Cluster: that Cluster's namespace. */
const ORIGIN_ANNOTATION = 'objectset.rio.cattle.io/owner-namespace';

/** The Clusters that a provisioning Cluster may have been made for: the suffix is never doubled. */
export function clustersBehind(legacy: ProvisioningCluster): ObjectRef[] {
  const { name } = legacy.metadata;
  return name.endsWith(SUFFIX) ? [beside(legacy, name), beside(legacy, name.slice(0, -SUFFIX.length))] : [];
}

/** Early releases of the Go controller registered a cluster as a provisioning Cluster, and Rancher made the record. */
export async function findLegacyImport(client: Client, cluster: Cluster): Promise<ProvisioningCluster | undefined> {
  const { name } = cluster.metadata;
  const legacy = await client
    .find(ProvisioningCluster, beside(cluster, name.endsWith(SUFFIX) ? name : name + SUFFIX))
    .catch((error: unknown) => {
      if (!isKindNotServed(error)) throw error;
    });
  if (!legacy || legacy.metadata.labels?.[OWNED_LABEL] === undefined) return undefined;
  return (findOwner(legacy, Cluster)?.name ?? name) === name ? legacy : undefined;
}

export function wasRemovedInRancher(legacy: ProvisioningCluster, cluster: Cluster): boolean {
  return isDeleting(legacy) && isOwnedBy(legacy, cluster);
}

/** Labels the record as the Cluster's. The provisioning Cluster stays: deleting it would delete the record. */
export async function adopt(
  client: Client,
  { legacy, cluster }: { legacy: ProvisioningCluster; cluster: Cluster },
  options: RecordSettings,
): Promise<string> {
  const name = legacy.status?.clusterName;
  const record = name && !isDeleting(legacy) ? await client.find(ClusterRecord, { name }) : undefined;
  if (!record || isDeleting(record)) {
    const message = `Waiting for Rancher to give the provisioning Cluster ${legacy.metadata.name} a record, or remove it`;
    throw new Waiting('WaitingForRecord', message, { retryAfterMs: 30_000 });
  }
  // A tenant can write a provisioning Cluster's status, and so name any record.
  if (record.metadata.annotations?.[ORIGIN_ANNOTATION] !== cluster.metadata.namespace) {
    const problem = `The provisioning Cluster ${legacy.metadata.name} names a record that Rancher did not make for it`;
    throw new Stalled('OwnedElsewhere', `${problem}: remove its label ${OWNED_LABEL} to get a new record`);
  }
  await edit(client, { kind: ClusterRecord, object: record }, (copy) => {
    syncRecord(copy, cluster, options);
    annotate(copy, MIGRATED_ANNOTATION, 'true');
  });
  return record.metadata.name;
}
