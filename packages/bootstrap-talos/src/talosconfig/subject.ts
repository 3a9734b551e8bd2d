import { beside, type KubeObject, type ObjectRef } from '@pentad/shared-runtime';
import type { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import { SECRET_SUFFIXES } from '../api/names.ts';
import type { TalosConfig } from '../api/resources.ts';

export type Owner = Machine | MachinePool;

/** The objects that a machine config is made from. */
export interface Subject {
  config: TalosConfig;
  owner: Owner;
  cluster: Cluster;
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
