import { findCondition, type Condition, type KubeObject } from '@pentad/shared-runtime';
import { isList, valueAt } from '@pentad/shared-runtime/data';

/** Newest first, as core tries them. */
const CONTRACTS = ['v1beta2', 'v1beta1'] as const;

export type Contract = (typeof CONTRACTS)[number];

/** A provider's object, and the contract under which it is read. */
export interface Provided {
  object: KubeObject;
  contract: Contract;
}

const DONE_FLAGS = {
  bootstrap: { v1beta2: 'status.initialization.dataSecretCreated', v1beta1: 'status.ready' },
  infrastructure: { v1beta2: 'status.initialization.provisioned', v1beta1: 'status.ready' },
  // Core's book names the newer flag, but its code reads this one under both contracts.
  pool: { v1beta2: 'status.ready', v1beta1: 'status.ready' },
  controlPlane: { v1beta2: 'status.initialization.controlPlaneInitialized', v1beta1: 'status.initialized' },
};

export type Role = keyof typeof DONE_FLAGS;

/** The newest contract among a CRD's labels, and the highest version that it lists. */
export function contractOf(labels: Record<string, string> = {}): { contract: Contract; version: string } | undefined {
  for (const contract of CONTRACTS) {
    const version = labels[`cluster.x-k8s.io/${contract}`]?.split('_').toSorted(byMaturity).at(-1);
    if (version) return { contract, version };
  }
  return undefined;
}

/** Kubernetes' order: any stable version is above any beta, and any beta above any alpha. */
function byMaturity(a: string, b: string): number {
  const rank = (version: string): number => {
    const [, major = -1, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    if (major === -1) return -1;
    return ['alpha', 'beta', undefined].indexOf(stage) * 1e8 + Number(major) * 1e4 + Number(minor);
  };
  return rank(a) - rank(b);
}

export function field({ object }: Provided, path: string): unknown {
  return valueAt(object, path.split('.'));
}

export function textField(provided: Provided, path: string): string | undefined {
  const value = field(provided, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function listField(provided: Provided, path: string): unknown[] | undefined {
  const value = field(provided, path);
  return isList(value) ? value : undefined;
}

/** There is no fallback from one contract's flag to the other's. */
export function isDone(provided: Provided, role: Role): boolean {
  return field(provided, DONE_FLAGS[role][provided.contract]) === true;
}

/** The condition that core shows on the owner. */
export function summaryOf(provided: Provided, role: Role): Condition | undefined {
  return findCondition(
    listField(provided, 'status.conditions') as Condition[] | undefined,
    role === 'controlPlane' ? 'Available' : 'Ready',
  );
}
