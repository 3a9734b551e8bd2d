import { defineKind, type Condition, type Kind, type KubeObject } from '@pentad/shared-runtime';

const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';
export const CERT_MANAGER_GROUP = 'cert-manager.io';

const namespaced = <T extends KubeObject>(apiVersion: string, kind: string): Kind<T> =>
  defineKind<T>({ apiVersion, kind, plural: `${kind.toLowerCase()}s` });
const global = (apiVersion: string, kind: string): Kind => ({ ...namespaced(apiVersion, kind), namespaced: false });

export interface Deployment extends KubeObject {
  status?: { conditions?: Condition[] };
}
export const Deployment = namespaced<Deployment>('apps/v1', 'Deployment');
export const DaemonSet = namespaced('apps/v1', 'DaemonSet');
export const Service = namespaced('v1', 'Service');
export const ServiceAccount = namespaced('v1', 'ServiceAccount');
export const Role = namespaced(RBAC, 'Role');
export const RoleBinding = namespaced(RBAC, 'RoleBinding');
export const ClusterRole = global(RBAC, 'ClusterRole');
export const ClusterRoleBinding = global(RBAC, 'ClusterRoleBinding');
export const Certificate = namespaced(`${CERT_MANAGER_GROUP}/v1`, 'Certificate');
export const Issuer = namespaced(`${CERT_MANAGER_GROUP}/v1`, 'Issuer');
export const WEBHOOK_CONFIGURATIONS = [
  global(ADMISSION, 'MutatingWebhookConfiguration'),
  global(ADMISSION, 'ValidatingWebhookConfiguration'),
];
