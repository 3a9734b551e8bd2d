import type { Managed, Operation, RunRecord } from '../api/workspace.ts';
import type { Noun } from './goal.ts';

/** What a run's message says about it. The API has no idempotency key, so this is how a run is found again. */
export interface Marker {
  operation: Operation;
  noun: string;
  name: string;
  /** These are absent from the Go provider's runs. */
  namespace?: string;
  attempt?: number;
  inputsHash?: string;
}

const MESSAGE =
  /^Kubernetes Cluster API: (Reconcile|Refresh|Destroy) (Control Plane|MachinePool) "([^"]+)"(?: \(namespace (\S+), uid \S+, attempt (\d{1,9}), inputs (\w+)\))?/;

export function messageFor({ metadata }: Managed, noun: Noun, record: RunRecord): string {
  const { operation = 'Reconcile', attempt = 0, inputsHash = 'none' } = record;
  const marks = `namespace ${metadata.namespace ?? ''}, uid ${metadata.uid}, attempt ${attempt}, inputs ${inputsHash}`;
  return `Kubernetes Cluster API: ${operation} ${noun} "${metadata.name}" (${marks})`;
}

export function markerIn(message: string): Marker | undefined {
  const [, operation, noun, name, namespace, attempt, inputsHash] = MESSAGE.exec(message) ?? [];
  if (!noun || !name) return undefined;
  return {
    operation: operation as Operation,
    noun,
    name,
    namespace,
    attempt: Number(attempt) || undefined,
    inputsHash,
  };
}
