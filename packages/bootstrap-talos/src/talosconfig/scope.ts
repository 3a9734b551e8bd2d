import {
  beside,
  CLUSTER_NAME_LABEL,
  controllerReference,
  encodeSecretData,
  type Cluster,
  type Draft,
  type KeyedLock,
  type KubeObject,
  type Machine,
  type MachinePool,
  type ObjectRef,
  type Run,
  type Secret,
} from '@pentad/shared-runtime';
import { SECRET_SUFFIXES } from '../api/names.ts';
import type { TalosConfig } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';

export type Owner = Machine | MachinePool;

/** The objects that a machine config is made from. */
export interface Subject {
  config: TalosConfig;
  owner: Owner;
  cluster: Cluster;
}

/** What each step of one run is given. */
export interface Scope extends Subject {
  run: Run<TalosConfig>;
  lookups: Lookups;
  /** Keeps the configs of one cluster from all making its Secrets at once. */
  clusterLock: KeyedLock;
}

export function isPool(owner: Owner): owner is MachinePool {
  return 'template' in owner.spec;
}

export function isReady({ status }: TalosConfig): boolean {
  return status?.initialization?.dataSecretCreated === true;
}

export function secretOf(namesake: KubeObject, role: keyof typeof SECRET_SUFFIXES): ObjectRef {
  return beside(namesake, namesake.metadata.name + SECRET_SUFFIXES[role]);
}

interface SecretContents {
  ref: ObjectRef;
  controller: KubeObject;
  data: Record<string, string>;
  annotations?: Record<string, string>;
}

export function draftSecret(cluster: Cluster, { ref, controller, data, annotations }: SecretContents): Draft<Secret> {
  const labels = { [CLUSTER_NAME_LABEL]: cluster.metadata.name };
  return {
    metadata: { ...ref, labels, annotations, ownerReferences: [controllerReference(controller)] },
    data: encodeSecretData(data),
  };
}
