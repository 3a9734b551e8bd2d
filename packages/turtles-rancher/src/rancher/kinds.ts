import { defineKind, type Condition, type KubeObject } from '@pentad/shared-runtime';

const MANAGEMENT = 'management.cattle.io/v3';

/** What Rancher knows a cluster by. */
export interface ClusterRecord extends KubeObject {
  spec?: { displayName?: string; description?: string; fleetWorkspaceName?: string };
  status?: { conditions?: Condition[] };
}
export const ClusterRecord = defineKind<ClusterRecord>({
  apiVersion: MANAGEMENT,
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: false,
});

export interface RegistrationToken extends KubeObject {
  spec?: { clusterName?: string };
  status?: { manifestUrl?: string; tokenSecretName?: string };
}
export const RegistrationToken = defineKind<RegistrationToken>({
  apiVersion: MANAGEMENT,
  kind: 'ClusterRegistrationToken',
  plural: 'clusterregistrationtokens',
});

export interface Setting extends KubeObject {
  value?: string;
  default?: string;
}
export const Setting = defineKind<Setting>({
  apiVersion: MANAGEMENT,
  kind: 'Setting',
  plural: 'settings',
  namespaced: false,
});

export interface ProvisioningCluster extends KubeObject {
  spec?: { rkeConfig?: object | null };
  status?: { clusterName?: string };
}
export const ProvisioningCluster = defineKind<ProvisioningCluster>({
  apiVersion: 'provisioning.cattle.io/v1',
  kind: 'Cluster',
  plural: 'clusters',
});

export const TLS_MODE_SETTING = 'agent-tls-mode';
export const CA_SETTING = 'cacerts';
export const REGISTRY_SETTING = 'system-default-registry';

export function settingValue(setting: Setting | undefined): string {
  return setting?.value || setting?.default || '';
}
