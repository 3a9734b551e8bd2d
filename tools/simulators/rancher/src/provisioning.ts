import { hash } from 'node:crypto';
import {
  beside,
  encodeSecretData,
  isConditionTrue,
  isDeleting,
  isKindNotServed,
  Namespace,
  ownerReference,
  Secret,
  watch,
  type Manager,
  type Run,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL } from '@pentad/shared-runtime/cluster-api';
import { ManagementCluster, ProvisioningCluster } from './kinds.ts';
import { ignoreExisting } from './records.ts';
import type { Context } from './steps.ts';

export const ORIGIN_ANNOTATION = 'objectset.rio.cattle.io/owner-namespace';
const GENERATED_RECORD = /^c-[a-z0-9]{5}$/;

/** Keeps provisioning Clusters and records in pairs: whichever comes first makes the other, and they go together. */
export function controlProvisioning(manager: Manager, { options, isOurs }: Context): void {
  const [provisioned, records] = [manager.informer(ProvisioningCluster), manager.informer(ManagementCluster)];
  const twinsOf = provisioned.index('record', (cluster) => [recordName(cluster)]);
  manager.control({
    name: 'provisioning-twin',
    for: records,
    ignore: (record) => !isOurs(record) || !GENERATED_RECORD.test(record.metadata.name),
    async reconcile({ object: { metadata, spec }, client }) {
      const namespace = spec?.fleetWorkspaceName;
      if (!namespace || twinsOf(metadata.name).length > 0) return;
      if (!(await client.find(Namespace, { name: namespace }))) {
        await client.create(Namespace, { metadata: { name: namespace } }).catch(ignoreExisting);
      }
      await client
        .create(ProvisioningCluster, { metadata: { namespace, name: metadata.name }, spec: {} })
        .catch(ignoreExisting);
    },
  });
  manager.control({
    name: 'provisioning',
    for: provisioned,
    watches: [watch(records, ({ metadata }) => twinsOf(metadata.name))],
    ignore: ({ metadata: { namespace, name } }) =>
      options.namespace !== undefined && namespace !== options.namespace && !GENERATED_RECORD.test(name),
    reconcile: followRecord,
    finalizer: {
      name: 'wrangler.cattle.io/provisioning-cluster-remove',
      async cleanup({ object: cluster, client }) {
        await client.delete(ManagementCluster, { name: recordName(cluster) });
        // Rancher takes a Cluster API Cluster of the same name for one that it made itself.
        await client.delete(Cluster, cluster.metadata).catch((error: unknown) => {
          if (!isKindNotServed(error)) throw error;
        });
      },
    },
  });
}

function recordName({ metadata: { name, uid } }: ProvisioningCluster): string {
  return GENERATED_RECORD.test(name) ? name : `c-m-${hash('sha256', uid).slice(0, 8)}`;
}

async function followRecord({ object: cluster, client }: Run<ProvisioningCluster>): Promise<void> {
  const name = recordName(cluster);
  const { namespace = '', labels } = cluster.metadata;
  const isFirst = cluster.status?.clusterName === undefined && name !== cluster.metadata.name;
  const draft = {
    metadata: {
      name,
      labels,
      annotations: { [ORIGIN_ANNOTATION]: namespace, 'field.cattle.io/creatorId': 'user-stand-in' },
    },
    spec: { displayName: cluster.metadata.name, fleetWorkspaceName: namespace },
  };
  if (isFirst) await client.create(ManagementCluster, draft).catch(ignoreExisting);
  const record = await client.find(ManagementCluster, { name });
  if (!record || isDeleting(record)) {
    await client.delete(ProvisioningCluster, cluster.metadata);
    return;
  }
  const ready = isConditionTrue(record.status?.conditions, 'Ready');
  if (ready && !cluster.status?.agentDeployed) {
    const metadata = {
      ...beside(cluster, `${cluster.metadata.name}-kubeconfig`),
      labels: { [CLUSTER_NAME_LABEL]: cluster.metadata.name },
      ownerReferences: [ownerReference(cluster)],
    };
    await client.create(Secret, { metadata, data: encodeSecretData({ value: '', token: '' }) }).catch(ignoreExisting);
  }
  cluster.status = { clusterName: name, ready, agentDeployed: ready || cluster.status?.agentDeployed };
}
