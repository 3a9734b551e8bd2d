export {
  contractLabels,
  indexByCluster,
  isControlPlaneInitialized,
  isControlPlaneMachine,
  isInfrastructureProvisioned,
  isTopologyDryRun,
  labelledCluster,
  machineSpecOf,
  ownerOf,
  referenced,
  validEndpoint,
  waitingForOwner,
} from '../cluster-api/conventions.ts';
export {
  Cluster,
  Machine,
  MachinePool,
  type ApiEndpoint,
  type ContractReference,
  type MachineAddress,
  type MachineSpec,
} from '../cluster-api/kinds.ts';
export {
  CLONED_FROM_GROUP_KIND_ANNOTATION,
  CLUSTER_NAME_LABEL,
  CLUSTER_SECRET_TYPE,
  CONTROL_PLANE_LABEL,
  CONVERSION_DATA_ANNOTATION,
  CORE_FEATURE_GATES,
  kubeconfigSecretName,
  MANAGED_BY_ANNOTATION,
  PAUSED_ANNOTATION,
  REPLICAS_MANAGED_BY_ANNOTATION,
  TOPOLOGY_DRY_RUN_ANNOTATION,
} from '../cluster-api/names.ts';
export { WorkloadClients } from '../cluster-api/workload-clients.ts';
