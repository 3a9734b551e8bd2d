import { defineKind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import type { Condition } from '../conditions/condition.ts';

/** A reference from a core object to a provider's object in the same namespace. */
export interface ContractReference {
  apiGroup: string;
  kind: string;
  name: string;
}

export interface ApiEndpoint {
  host?: string;
  port?: number;
}

export interface MachineAddress {
  type: 'Hostname' | 'InternalIP' | 'ExternalIP' | 'InternalDNS' | 'ExternalDNS';
  address: string;
}

export interface Cluster extends KubeObject {
  spec?: {
    paused?: boolean;
    clusterNetwork?: {
      apiServerPort?: number;
      serviceDomain?: string;
      pods?: { cidrBlocks?: string[] };
      services?: { cidrBlocks?: string[] };
    };
    controlPlaneEndpoint?: ApiEndpoint;
    controlPlaneRef?: ContractReference;
    infrastructureRef?: ContractReference;
  };
  status?: {
    initialization?: { infrastructureProvisioned?: boolean; controlPlaneInitialized?: boolean };
    failureDomains?: { name: string; controlPlane?: boolean; attributes?: Record<string, string> }[];
    conditions?: Condition[];
    phase?: string;
  };
}

export interface MachineSpec {
  clusterName: string;
  version?: string;
  providerID?: string;
  failureDomain?: string;
  bootstrap: { configRef?: ContractReference; dataSecretName?: string };
  infrastructureRef?: ContractReference;
}

interface MachineProgress {
  initialization?: { infrastructureProvisioned?: boolean; bootstrapDataSecretCreated?: boolean };
  conditions?: Condition[];
  phase?: string;
}

export interface Machine extends KubeObject {
  spec: MachineSpec;
  status?: MachineProgress & {
    addresses?: MachineAddress[];
    nodeRef?: { name: string };
    nodeInfo?: { kubeletVersion?: string };
  };
}

export interface MachinePool extends KubeObject {
  spec: {
    clusterName: string;
    replicas?: number;
    failureDomains?: string[];
    providerIDList?: string[];
    template: { spec: MachineSpec };
  };
  status?: MachineProgress & { replicas?: number };
}

const apiVersion = 'cluster.x-k8s.io/v1beta2';

export const Cluster = defineKind<Cluster>({ apiVersion, kind: 'Cluster', plural: 'clusters' });
export const Machine = defineKind<Machine>({ apiVersion, kind: 'Machine', plural: 'machines' });
export const MachinePool = defineKind<MachinePool>({ apiVersion, kind: 'MachinePool', plural: 'machinepools' });
