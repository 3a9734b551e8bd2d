import {
  beside,
  indexByReference,
  Namespace,
  Secret,
  watch,
  type Manager,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import { kubeconfigSecretName, type Cluster } from '@pentad/shared-runtime/cluster-api';
import type { ClusterRecord } from '../rancher/kinds.ts';
import { CA_SETTING, RegistrationToken, Setting, TLS_MODE_SETTING } from '../rancher/kinds.ts';
import type { ImportLookups } from '../import/lookups.ts';
import { isRecordReady, ownersOf } from '../import/record.ts';

export function watchesOf(manager: Manager, lookups: ImportLookups): Watch[] {
  const usersOf = indexByReference(lookups.clusters, 'kubeconfig', (cluster) => [kubeconfigOf(cluster)]);
  return [
    ...lookups.clusterWatches(),
    ...rancherWatches(lookups),
    watch(manager.metadataInformer(Secret), ({ metadata }) => usersOf(metadata)),
  ];
}

export function kubeconfigOf(cluster: Cluster): ObjectRef {
  return beside(cluster, kubeconfigSecretName(cluster.metadata.name));
}

/** Everything that Rancher makes for a record lies in a Namespace of the record's name. */
function rancherWatches({ rancher, records }: ImportLookups): Watch[] {
  const unready = (record: ClusterRecord | undefined): ObjectRef[] =>
    record && !isRecordReady(record) ? ownersOf(record) : [];
  const awaiting = (name = ''): ObjectRef[] => unready(records.get({ name }));
  return [
    watch(rancher.metadataInformer(Namespace), ({ metadata }) => awaiting(metadata.name)),
    watch(rancher.metadataInformer(Secret), ({ metadata }) => awaiting(metadata.namespace)),
    watch(rancher.informer(RegistrationToken), ({ metadata }) =>
      metadata.name === metadata.namespace ? awaiting(metadata.name) : [],
    ),
    watch(rancher.informer(Setting), ({ metadata }) =>
      [TLS_MODE_SETTING, CA_SETTING].includes(metadata.name) ? records.list().flatMap(unready) : [],
    ),
  ];
}
