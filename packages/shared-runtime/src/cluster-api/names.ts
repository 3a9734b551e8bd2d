export const CLUSTER_NAME_LABEL = 'cluster.x-k8s.io/cluster-name';
export const CONTROL_PLANE_LABEL = 'cluster.x-k8s.io/control-plane';

/** Pauses an object whatever its value, even "false". */
export const PAUSED_ANNOTATION = 'cluster.x-k8s.io/paused';
export const MANAGED_BY_ANNOTATION = 'cluster.x-k8s.io/managed-by';
export const REPLICAS_MANAGED_BY_ANNOTATION = 'cluster.x-k8s.io/replicas-managed-by';
export const CLONED_FROM_GROUP_KIND_ANNOTATION = 'cluster.x-k8s.io/cloned-from-groupkind';
export const CONVERSION_DATA_ANNOTATION = 'cluster.x-k8s.io/conversion-data';
export const TOPOLOGY_DRY_RUN_ANNOTATION = 'topology.cluster.x-k8s.io/dry-run';

export const CLUSTER_SECRET_TYPE = 'cluster.x-k8s.io/secret';

export function kubeconfigSecretName(clusterName: string): string {
  return `${clusterName}-kubeconfig`;
}

/** Go providers link in core's gates, so users' arguments may name any of them. */
export const CORE_FEATURE_GATES: readonly string[] = [
  'ClusterResourceSet',
  'ClusterTopology',
  'InPlaceUpdates',
  'KubeadmBootstrapFormatIgnition',
  'MachinePool',
  'MachineSetPreflightChecks',
  'MachineTaintPropagation',
  'MachineWaitForVolumeDetachConsiderVolumeAttachments',
  'PriorityQueue',
  'ReconcilerRateLimiting',
  'RuntimeSDK',
];
