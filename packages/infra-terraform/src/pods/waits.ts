import { keyOf, Waiting, type ObjectRef, type Run, type Watch } from '@pentad/shared-runtime';
import { deadline, pause, TimeoutError } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Waiter } from './runners.ts';

/** A wait for a runner Pod to start, answer or end, or one during which it stands idle. */
export interface PodWait<T> {
  until: (signal: AbortSignal) => Promise<T>;
  timeoutMs: number;
  timedOut: () => Error | Promise<Error>;
  /** What holds the Pod up, in a sentence, if anything is known to. */
  obstacle: (waitedMs: number) => string | undefined | Promise<string | undefined>;
}

/** The sizes of the two pools of workers. */
type Pools = Record<'applies' | 'plans', number>;
type Stage = 'slow' | 'held up' | 'over';
type WaitingRun = Pick<Run<Terraform>, 'object' | 'clock' | 'withoutWorker'>;

const LOOK_EVERY_MS = 3000;
/** Past this, a Pod counts as held up though nothing says why. */
export const SLOW_AT_MOST_MS = 30_000;
const CROWDED_RETRY_MS = 5000;

function poolOf({ spec }: Terraform): keyof Pools {
  return spec.planOnly ? 'plans' : 'applies';
}

/**
 * Each wait for a Pod has a cap, ends on an edit or a deletion, and lends its worker after the first look. The workers
 * then no longer limit the number of Pods, so this does: slow ones for each pool of workers, and held-up ones by namespace.
 */
export class Waits {
  readonly #pools: Pools;
  readonly #lent = new Map<WaitingRun, Stage>();
  readonly #postponed = { applies: new Map<string, ObjectRef>(), plans: new Map<string, ObjectRef>() };
  #enqueue: Parameters<Watch>[0] | undefined;

  constructor(pools: Pools) {
    this.#pools = pools;
  }

  /** Wakes the objects that were postponed, once there is room. */
  readonly watch: Watch = (enqueue) => void (this.#enqueue = enqueue);

  /** Whether so many Pods are slow that this object must not make another yet. */
  postpones(object: Terraform): boolean {
    const { namespace, name } = object.metadata;
    const pool = poolOf(object);
    if (!this.#isCrowded(pool)) return false;
    this.#postponed[pool].set(keyOf({ namespace, name }), { namespace, name });
    return true;
  }

  /** Call it before making a Pod. */
  requireRoom({ metadata: { namespace } }: Terraform): void {
    const heldUp = this.#runsAt('held up').filter(({ object }) => object.metadata.namespace === namespace);
    if (heldUp.length < this.#pools.applies + this.#pools.plans) return;
    const message = `${heldUp.length} runner Pods in this namespace are held up, so this one waits: see their objects`;
    throw new Waiting(REASON.runnerFailed, message, { retryAfterMs: CROWDED_RETRY_MS });
  }

  async wait<T>(run: WaitingRun, waiter: Waiter, wait: PodWait<T>): Promise<T> {
    const { clock } = run;
    using edit = waiter.untilEdited();
    using limit = deadline(clock, { timeoutMs: wait.timeoutMs, subject: 'the wait', parent: edit.signal });
    const over = new AbortController();
    const end = (): void => over.abort();
    const outcome = wait.until(AbortSignal.any([limit.signal, over.signal]));
    outcome.then(end, end);
    const begun = clock.now();
    const told = new Set<string>();
    const look = async (): Promise<Stage> => {
      await pause(clock, LOOK_EVERY_MS, over.signal);
      if (over.signal.aborted) return outcome.then(() => 'over');
      const obstacle = await wait.obstacle(clock.now() - begun);
      if (obstacle !== undefined) {
        told.add(obstacle);
        await waiter.onDelay(obstacle);
      }
      return obstacle === undefined && clock.now() - begun < SLOW_AT_MOST_MS ? 'slow' : 'held up';
    };
    try {
      const stage = await look();
      if (stage !== 'over') await run.withoutWorker(() => this.#follow(run, stage, look));
      if (told.size > 0) await waiter.onDelay(undefined);
      return await outcome;
    } catch (error) {
      throw error instanceof TimeoutError && !edit.signal.aborted ? await wait.timedOut() : error;
    } finally {
      end();
      // Only now, since a Pod that is ready and waits for a worker counts too.
      this.#lent.delete(run);
      this.#wakePostponed(poolOf(run.object));
    }
  }

  async #follow(run: WaitingRun, first: Stage, look: () => Promise<Stage>): Promise<void> {
    for (let stage = first; stage !== 'over'; stage = await look()) {
      this.#lent.set(run, stage);
      this.#wakePostponed(poolOf(run.object));
    }
  }

  #isCrowded(pool: keyof Pools): boolean {
    return this.#runsAt('slow').filter(({ object }) => poolOf(object) === pool).length >= this.#pools[pool];
  }

  #wakePostponed(pool: keyof Pools): void {
    if (this.#isCrowded(pool)) return;
    for (const ref of this.#postponed[pool].values()) this.#enqueue?.(ref, 'normal');
    this.#postponed[pool].clear();
  }

  #runsAt(stage: Stage): WaitingRun[] {
    return [...this.#lent].flatMap(([run, each]) => (each === stage ? [run] : []));
  }
}
