import type { Client, Draft, Kind, KubeObject } from '@pentad/shared-runtime';

export function finalizerOf({ kind }: Kind): string {
  return `${kind.toLowerCase()}.cluster.x-k8s.io`;
}

/**
 * Creates a Cluster, Machine or MachinePool that core already holds. One that is deleted before core has seen it
 * would leave behind the objects that it refers to.
 */
export function createHeld<T extends KubeObject>(client: Client, kind: Kind<T>, draft: Draft<T>): Promise<T> {
  return client.create(kind, { ...draft, metadata: { ...draft.metadata, finalizers: [finalizerOf(kind)] } });
}
