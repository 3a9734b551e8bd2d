import type { Operation } from '../api/workspace.ts';

/** What a run's message says about it. It is how a run is found again, and how a workspace shows its owner. */
export interface Marker {
  operation: Operation;
  noun: string;
  name: string;
  /** These three are absent from the Go provider's runs. */
  namespace?: string;
  attempt?: number;
  inputsHash?: string;
  /** The owner's mark. Release 0.1.0 wrote a UID in its place, which a move changes. */
  mark?: string;
  kubernetesVersion?: string;
  /** The controller is to confirm the plan, if it passes the guard on destruction. */
  isGuarded?: boolean;
}

const HEAD = /^Kubernetes Cluster API: (Reconcile|Refresh|Destroy) (Control Plane|MachinePool) "([^"]+)"(.*)/;
const DETAILS =
  /^ \(namespace (\S+), (?:uid \S+|owner (\w+)), attempt (\d{1,9}), inputs (\w+)(?:, version ([\w.+-]+))?(, guarded)?\)/;

export function messageFor(marker: Marker): string {
  const { operation, noun, name, kubernetesVersion = '' } = marker;
  const details = [
    `namespace ${marker.namespace ?? ''}`,
    `owner ${marker.mark ?? ''}`,
    `attempt ${marker.attempt ?? 0}`,
    `inputs ${marker.inputsHash ?? 'none'}`,
    /^[\w.+-]{1,32}$/.test(kubernetesVersion) && `version ${kubernetesVersion}`,
    marker.isGuarded && 'guarded',
  ];
  return `Kubernetes Cluster API: ${operation} ${noun} "${name}" (${details.filter(Boolean).join(', ')})`;
}

export function markerIn(message: string): Marker | undefined {
  const [, operation, noun, name, rest = ''] = HEAD.exec(message) ?? [];
  if (!noun || !name) return undefined;
  const [, namespace, mark, attempt, inputsHash, kubernetesVersion, guarded] = DETAILS.exec(rest) ?? [];
  return {
    operation: operation as Operation,
    noun,
    name,
    namespace,
    mark,
    attempt: Number(attempt) || undefined,
    inputsHash,
    kubernetesVersion,
    isGuarded: guarded !== undefined,
  };
}
