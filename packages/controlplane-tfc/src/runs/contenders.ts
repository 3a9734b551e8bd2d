import type { Informer } from '@pentad/shared-runtime';
import { KeyedLock } from '@pentad/shared-runtime/time';
import type { TFCManagedControlPlane, TFCManagedMachinePool } from '../api/resources.ts';
import { workspaceKey, type Managed } from '../api/workspace.ts';

/** The objects of this management cluster that name one workspace. Naming it gives none of them a right to it. */
export class Contenders {
  readonly #indexes: ((key: string) => Managed[])[];
  readonly #lock = new KeyedLock();

  constructor(controlPlanes: Informer<TFCManagedControlPlane>, pools: Informer<TFCManagedMachinePool>) {
    const keys = (object: Managed): string[] => [workspaceKey(object)];
    this.#indexes = [controlPlanes.index('workspace', keys), pools.index('workspace', keys)];
  }

  of(object: Managed): Managed[] {
    return this.#indexes.flatMap((index) => index(workspaceKey(object)));
  }

  /** The runs that others have recorded first. Only a token with access to the workspace can learn a run's ID. */
  disputedRunIds(object: Managed): string[] {
    const runOf = ({ status }: Managed): string | undefined => status?.terraform?.runID;
    const createdAt = ({ metadata }: Managed): string => metadata.creationTimestamp ?? '';
    return this.of(object)
      .filter((other) => other.metadata.uid !== object.metadata.uid)
      .filter((other) => runOf(other) !== runOf(object) || createdAt(other) <= createdAt(object))
      .flatMap((other) => runOf(other) ?? []);
  }

  /** One at a time, so that of two new objects the second sees the first one's run. */
  inTurn<T>(object: Managed, work: () => Promise<T>): Promise<T> {
    return this.#lock.run(workspaceKey(object), work);
  }
}
