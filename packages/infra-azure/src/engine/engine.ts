import {
  describeError,
  Failure,
  isHandledByRuntime,
  READY,
  ReconcileError,
  Waiting,
  type ObjectRef,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import type { Clock } from '@pentad/shared-runtime/time';
import type { Arm } from '../arm/arm.ts';
import { ArmError, isBusy } from '../arm/error.ts';
import type { Lanes } from './lanes.ts';
import { Ledger } from './ledger.ts';
import { Memories } from './memory.ts';
import type { Tracked } from './operations.ts';
import { Pass } from './pass.ts';
import type { Owner } from './tags.ts';

export interface EngineOptions {
  clock: Clock;
  lanes: Lanes;
  /** How long a settled object's resources are not read again. */
  debounceMs: number;
  requeueMs: number;
}

/** Gives each run of one controller its pass over Azure. */
export class Engine {
  readonly #options: EngineOptions;
  readonly #memories: Memories;
  #wake: (ref: ObjectRef) => void = () => undefined;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.#memories = new Memories(options.clock, options.debounceMs);
  }

  /** Wakes an object when the lane that it waits for is free. */
  readonly turns: Watch = (enqueue) => {
    this.#wake = (ref) => enqueue(ref, 'normal');
  };

  async pass<T>(
    run: Run<Tracked>,
    { arm, owner }: { arm: Arm; owner: Owner },
    work: (pass: Pass, ledger: Ledger) => Promise<T>,
  ): Promise<T> {
    const { lanes, requeueMs } = this.#options;
    const { namespace, name } = run.object.metadata;
    const wake = this.#wake.bind(undefined, { namespace, name });
    const [ledger, memory] = [new Ledger(run.object), this.#memories.of(run, arm)];
    try {
      return await work(new Pass({ run, arm, owner, ledger, memory, lanes, requeueMs, wake }), ledger);
    } catch (error) {
      throw explained(error, run, requeueMs);
    } finally {
      this.#memories.rest(run.object);
    }
  }

  forget(key: string): void {
    this.#memories.forget(key);
  }
}

/** Gives a reason to an error from a read outside the plan. */
function explained(error: unknown, run: Run<Tracked>, requeueMs: number): unknown {
  if (error instanceof ReconcileError || error instanceof TypeError || isHandledByRuntime(error, run.signal))
    return error;
  if (!isBusy(error)) {
    const denied = error instanceof ArmError && (error.status === 401 || error.status === 403);
    return new Failure(denied ? 'AccessDenied' : 'Failed', describeError(error), { cause: error });
  }
  const conditions = run.conditions.isTrue(READY) ? [] : undefined;
  return new Waiting('Throttled', error.message, { retryAfterMs: error.retryAfterMs ?? requeueMs, conditions });
}
