import { beside, Stalled, Waiting } from '@pentad/shared-runtime';
import {
  CLUSTER_NAME_LABEL,
  isInfrastructureProvisioned,
  labelledCluster,
  ownerOf,
  type Cluster,
  type Machine,
} from '@pentad/shared-runtime/cluster-api';
import { OWNERSHIP_CONFIRMED } from '../api/names.ts';
import type { AzureCluster, AzureMachine } from '../api/resources.ts';
import { isInDoubt, type Services } from '../services.ts';
import { VM_CONDITIONS } from './build.ts';

export function clusterOf(object: AzureMachine, { machines, clusters }: Services): Cluster | undefined {
  const machine = ownerOf(object, machines);
  return machine ? clusters.get(beside(machine, machine.spec.clusterName)) : labelledCluster(object, clusters);
}

export function stopIfFailed({ status }: AzureMachine): void {
  const { failureReason, failureMessage } = status ?? {};
  if (!failureReason && !failureMessage) return;
  const reason = /^[A-Z][A-Za-z0-9]*$/.test(failureReason ?? '') ? failureReason : undefined;
  throw new Stalled(reason ?? 'Failed', failureMessage || 'The machine has failed, and must be replaced');
}

export function awaitPrerequisites({ spec }: AzureMachine, machine: Machine, services: Services): AzureCluster {
  const { clusterName, bootstrap } = machine.spec;
  const cluster = services.clusters.get(beside(machine, clusterName));
  const azureCluster = cluster && services.azureClusterOf(cluster);
  const options = { conditions: VM_CONDITIONS };
  // After a move the statuses are empty for a while, which is no reason for a running machine to wait.
  if (!azureCluster || !(spec.providerID || (isInfrastructureProvisioned(cluster) && azureCluster.status?.ready))) {
    const message = `Waiting for the AzureCluster of Cluster ${clusterName} to be ready`;
    throw new Waiting('WaitingForClusterInfrastructure', message, options);
  }
  if (!spec.providerID && isInDoubt(azureCluster)) {
    const message = `Waiting for AzureCluster ${azureCluster.metadata.name}, which may not own its resources: see its condition ${OWNERSHIP_CONFIRMED}`;
    throw new Waiting('WaitingForClusterInfrastructure', message, { ...options, severity: 'Warning' });
  }
  if (!spec.providerID && !bootstrap.dataSecretName) {
    const message = `Waiting for Machine ${machine.metadata.name} to get its bootstrap data`;
    throw new Waiting('WaitingForBootstrapData', message, options);
  }
  return azureCluster;
}

export function requireAzureCluster(object: AzureMachine, services: Services): AzureCluster {
  const name = ownerOf(object, services.machines)?.spec.clusterName ?? object.metadata.labels?.[CLUSTER_NAME_LABEL];
  const azureCluster = name === undefined ? undefined : services.azureClusterNamed(beside(object, name));
  if (azureCluster) return azureCluster;
  const advice = 'restore it, or delete the VM in Azure and remove the finalizer';
  throw new Stalled(
    'ClusterMissing',
    `Cannot delete the VM without its AzureCluster, which says where it is: ${advice}`,
  );
}
