export const GROUP = 'infrastructure.cluster.x-k8s.io';
export const CLUSTER_FINALIZER = `azurecluster.${GROUP}`;
export const MACHINE_FINALIZER = `azuremachine.${GROUP}`;

const ANNOTATION = 'sigs.k8s.io/cluster-api-provider-azure';
export const VM_TAGS_ANNOTATION = `${ANNOTATION}-last-applied-tags-vm`;
export const GROUP_TAGS_ANNOTATION = `${ANNOTATION}-last-applied-tags-rg`;
/** On old AzureMachines, and on Azure Service Operator's objects. */
export const OLD_TAGS_ANNOTATION = `${ANNOTATION}-last-applied-tags`;
export const SECURITY_RULES_ANNOTATION = `${ANNOTATION}-last-applied-security-rules`;
export const PRE_PAUSE_POLICY_ANNOTATION = `${ANNOTATION}-pre-pause-reconcile-policy`;
/** What was made for the object. */
export const LEDGER_ANNOTATION = `${ANNOTATION}-resources`;
/** On an AzureCluster that the Go provider never managed, so that all it owns has the namespace tag. */
export const NAMESPACED_TAGS_ANNOTATION = `${ANNOTATION}-namespaced-tags`;
/** On an AzureMachine whose NIC is kept out of the load balancers until Azure accepts its VM. */
export const OUT_OF_POOLS_ANNOTATION = `${ANNOTATION}-out-of-pools`;
export const MACHINE_ANNOTATION = 'cluster-api-provider-azure';

const TAG = 'sigs.k8s.io_cluster-api-provider-azure';
export const OWNER_TAG_PREFIX = `${TAG}_cluster_`;
export const NAMESPACE_TAG = `${TAG}_namespace`;
export const ROLE_TAG = `${TAG}_role`;
export const CLOUD_PROVIDER_TAG_PREFIX = 'kubernetes.io_cluster_';
export const OWNED = 'owned';

export const NETWORK_READY = 'NetworkInfrastructureReady';
export const VM_RUNNING = 'VMRunning';
export const VM_IDENTITIES_READY = 'VMIdentitiesReady';

export type Gates = Readonly<Partial<Record<'MachinePool' | 'EdgeZone' | 'APIServerILB', boolean>>>;
