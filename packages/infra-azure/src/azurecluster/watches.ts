import { beside, changed, isDeleting, watch, type Informer, type Watch } from '@pentad/shared-runtime';
import { CLUSTER_NAME_LABEL, referenced } from '@pentad/shared-runtime/cluster-api';
import { AzureCluster } from '../api/resources.ts';
import { needsAttention } from '../engine/report.ts';
import type { Services } from '../services.ts';
import { apiPortOf } from './scope.ts';

export function watchesOf(services: Services): Watch[] {
  return [
    watch(
      services.clusters,
      (cluster) => referenced(cluster, cluster.spec?.infrastructureRef, AzureCluster),
      changed((cluster) => [cluster.spec?.paused, apiPortOf(cluster), isDeleting(cluster)]),
    ),
    // A deletion waits for the machines, and a note may be about one that was missing.
    ...[services.azureMachines, services.pools.scaleSets].map((informer: Informer) =>
      watch(
        informer,
        (machine) => {
          const azureCluster = services.azureClusterNamed(
            beside(machine, machine.metadata.labels?.[CLUSTER_NAME_LABEL] ?? ''),
          );
          return azureCluster && (isDeleting(azureCluster) || needsAttention(azureCluster)) ? [azureCluster] : [];
        },
        changed(({ metadata }) => [metadata.finalizers, metadata.labels]),
      ),
    ),
    ...services.watchCredentialsOf(services.azureClusters, (azureCluster) => [azureCluster]),
  ];
}
