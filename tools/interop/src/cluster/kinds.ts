import type * as k8s from '@kubernetes/client-node';
import { defineKind, type KubeObject, type Stored } from '@pentad/shared-runtime';

export type Pod = Stored<k8s.V1Pod>;
export const Pod = defineKind<Pod>({ apiVersion: 'v1', kind: 'Pod', plural: 'pods' });

export type Service = Stored<k8s.V1Service>;
export const Service = defineKind<Service>({ apiVersion: 'v1', kind: 'Service', plural: 'services' });

export type Deployment = Stored<k8s.V1Deployment>;
export const Deployment = defineKind<Deployment>({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' });

export const Node = defineKind<Stored<k8s.V1Node>>({
  apiVersion: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
});

export const WEBHOOK_CONFIGURATIONS = ['Mutating', 'Validating'].map((type) =>
  defineKind<Stored<k8s.V1ValidatingWebhookConfiguration>>({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${type}WebhookConfiguration`,
    plural: `${type.toLowerCase()}webhookconfigurations`,
    namespaced: false,
  }),
);

export const Issuer = defineKind({ apiVersion: 'cert-manager.io/v1', kind: 'Issuer', plural: 'issuers' });

export interface Certificate extends KubeObject {
  spec: { secretName: string; dnsNames: string[]; issuerRef: { name: string } };
}
export const Certificate = defineKind<Certificate>({
  apiVersion: 'cert-manager.io/v1',
  kind: 'Certificate',
  plural: 'certificates',
});

/** clusterctl's record of an installed provider. */
export const InventoryEntry = defineKind<KubeObject & { version: string }>({
  apiVersion: 'clusterctl.cluster.x-k8s.io/v1alpha3',
  kind: 'Provider',
  plural: 'providers',
});

export const MachineDeployment = defineKind({
  apiVersion: 'cluster.x-k8s.io/v1beta2',
  kind: 'MachineDeployment',
  plural: 'machinedeployments',
});
