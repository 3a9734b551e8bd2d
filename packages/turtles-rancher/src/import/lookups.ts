import {
  changed,
  indexByNamespace,
  indexByReference,
  isDeleting,
  isKindNotServed,
  labelsChanged,
  Namespace,
  step,
  watch,
  type ChangeFilter,
  type Informer,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { OWNED_LABEL, OWNER_NAMESPACE_LABEL } from '../api/names.ts';
import { ClusterRecord } from '../rancher/kinds.ts';
import type { Rancher } from '../rancher/rancher.ts';
import { isRegistered } from './conditions.ts';
import { isRecordReady, ownerLabels, ownersOf } from './record.ts';
import { isControlPlaneUp, isWanted } from './wanted.ts';

export const RANCHER_FAILURE = { reason: 'RancherRequestFailed', message: "A request to Rancher's cluster failed" };

/** Core rewrites a Cluster's status often, and Rancher a record's. Little of either matters here. */
export const clusterChanged = changed<Cluster>((cluster) => {
  const { labels, annotations, finalizers } = cluster.metadata;
  return [
    labels,
    annotations,
    finalizers,
    isDeleting(cluster),
    cluster.spec?.paused,
    isControlPlaneUp(cluster),
    isRegistered(cluster),
  ];
});

const recordChanged: ChangeFilter<ClusterRecord> = changed((record) => {
  const { labels, annotations, finalizers } = record.metadata;
  return [labels, annotations, finalizers, record.spec, isDeleting(record), isRecordReady(record)];
});

/** What the import controllers know of Clusters and their records. */
export class ImportLookups {
  readonly rancher: Rancher;
  /** Optional, because Cluster API itself is often installed by a CAPIProvider. */
  readonly clusters: Informer<Cluster>;
  readonly records: Informer<ClusterRecord>;
  readonly #namespaces: Informer;
  readonly #recordsOf: (cluster: ObjectRef) => ClusterRecord[];

  constructor(manager: Manager, rancher: Rancher, onlyNamespace: string) {
    this.rancher = rancher;
    this.clusters = manager.informer(Cluster, { optional: true });
    this.#namespaces = manager.metadataInformer(Namespace);
    const matchLabels = { [OWNED_LABEL]: '', ...(onlyNamespace ? { [OWNER_NAMESPACE_LABEL]: onlyNamespace } : {}) };
    this.records = rancher.informer(ClusterRecord, { labels: { matchLabels } });
    this.#recordsOf = indexByReference(this.records, 'owner', ownersOf);
  }

  isWanted(cluster: Cluster): boolean {
    return isWanted(cluster, this.namespaceOf(cluster));
  }

  namespaceOf(cluster: Cluster): KubeObject | undefined {
    return this.#namespaces.get({ name: cluster.metadata.namespace ?? '' });
  }

  cachedRecords(cluster: ObjectRef): ClusterRecord[] {
    return this.#recordsOf(cluster);
  }

  /** Asks Rancher. Only an answer can say that there is no record; a failure throws. */
  liveRecords(cluster: ObjectRef, signal: AbortSignal): Promise<ClusterRecord[]> {
    const labels = { matchLabels: ownerLabels(cluster) };
    return step(RANCHER_FAILURE, () => this.rancher.client(signal).list(ClusterRecord, { labels }));
  }

  /** Our own API server can vouch that Rancher is not installed. A 404 from afar may be a proxy's. */
  provesNoRancher(error: unknown): boolean {
    return !this.rancher.isSeparate && isKindNotServed(error);
  }

  /** Wakes a Cluster when its records or its Namespace's labels change. */
  clusterWatches(): Watch[] {
    const clustersIn = indexByNamespace(this.clusters);
    return [
      watch(this.records, ownersOf, recordChanged),
      watch(this.#namespaces, ({ metadata }) => clustersIn(metadata.name), labelsChanged),
    ];
  }
}
