import { changed, isDeleting, watch, type ObjectRef, type Watch } from '@pentad/shared-runtime';
import {
  indexByCluster,
  isInfrastructureProvisioned,
  referenced,
  type Machine,
} from '@pentad/shared-runtime/cluster-api';
import { AzureMachine, type AzureCluster } from '../api/resources.ts';
import { clusterRefOf, hostChanged, type Services } from '../services.ts';

export function watchesOf(services: Services): Watch[] {
  const { clusters, machines, azureClusters } = services;
  const machinesOf = indexByCluster(machines);
  const ofMachine = (machine: Machine): ObjectRef[] =>
    referenced(machine, machine.spec.infrastructureRef, AzureMachine);
  // An AzureMachine has no label before core has seen it, and no Machine once that was removed by force.
  const ofCluster = (cluster: ObjectRef): ObjectRef[] => [
    ...machinesOf(cluster).flatMap(ofMachine),
    ...services.membersOf(cluster).map(({ metadata }) => metadata),
  ];
  const ofAzureCluster = (azureCluster: AzureCluster): ObjectRef[] => ofCluster(clusterRefOf(azureCluster));
  return [
    watch(
      machines,
      ofMachine,
      changed(({ spec }) => [spec.bootstrap.dataSecretName, spec.failureDomain, spec.version]),
    ),
    watch(
      clusters,
      ({ metadata }) => ofCluster(metadata),
      changed((cluster) => [cluster.spec?.paused, isInfrastructureProvisioned(cluster), isDeleting(cluster)]),
    ),
    watch(azureClusters, ofAzureCluster, hostChanged),
    ...services.watchCredentialsOf(services.azureClusters, ofAzureCluster),
  ];
}
