import { Failure, type Run } from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Runner } from '../protocol/messages.ts';

/** A runner that a pass may use. Disposing of it leaves the runner as it is. */
export interface RunnerHandle extends Disposable {
  readonly uid: string;
  readonly runner: Runner;
  /** Why the cluster has told it to stop, if that can be found. */
  ending?(): Promise<string | undefined>;
  /** Keeps evictions and the garbage collector away from it, or lets them in again. */
  blockEviction(on: boolean): Promise<void>;
  /** Ends it, without waiting. */
  retire(ending?: { abandonedLock: boolean }): Promise<void>;
}

/** The pass that waits for a runner. */
export interface Waiter {
  /** Its signal ends a wait. */
  untilEdited(): Disposable & { readonly signal: AbortSignal };
  /** Told what holds the runner up, and `undefined` when that is over. */
  onDelay(obstacle: string | undefined): Promise<void>;
}

export interface RunnerRequest {
  waiter: Waiter;
  revision: string;
  /** Of the Secrets and ConfigMaps that a Pod reads only when it starts. */
  inputVersions: unknown;
}

/** Where runners come from: Pods, or this process. */
export interface Runners {
  /** Whether a pass over the object has to wait its turn, because it needs a new runner and there is no room for one. */
  postpones(object: Terraform): boolean;
  /** The object's runner, started if need be, and idle. */
  acquire(run: Run<Terraform>, request: RunnerRequest): Promise<RunnerHandle>;
  /** That very runner, busy or not. Throws `RunnerLost` if it has ended. */
  reattach(run: Run<Terraform>, uid: string, waiter: Waiter): Promise<RunnerHandle>;
  /** Of the object's runner, if it has one of ours that runs. */
  uidOf(object: Terraform): string | undefined;
  /** Ends a runner that would outlive its object. */
  remove(run: Run<Terraform>): Promise<void>;
  forget(key: string): void;
}

/** The runner has ended, and whatever it knew has gone with it. */
export class RunnerLost extends Failure {
  constructor(message: string) {
    super(REASON.runnerFailed, message);
  }
}
