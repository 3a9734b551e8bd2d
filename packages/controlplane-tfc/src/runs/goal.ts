import type { RunRecord } from '../api/workspace.ts';
import type { ModuleCall } from '../module/root-module.ts';

/** The word for a kind in the messages of its runs. */
export type Noun = 'Control Plane' | 'MachinePool';

/** What one object wants of the life cycle. */
export interface Goal {
  call: ModuleCall;
  kubernetesVersion?: string;
  /** Another object that the inputs come from. */
  source?: RunRecord['source'];
  /** Used when the spec sets no `refreshInterval`. */
  defaultRefreshMs?: number;
  /** Whether Kubernetes still has what `publish` last wrote. */
  isPublished(): Promise<boolean>;
  /** After a move or a restore: what was published before it still shows that the object was built. */
  restoreStatus(): Promise<void>;
  /** Checks all outputs, then writes them. `kubernetesVersion` is the one that the state has, if that is known. */
  publish(outputs: Record<string, unknown>, kubernetesVersion: string | undefined): Promise<void>;
}
