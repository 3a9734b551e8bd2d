import { randomUUID } from 'node:crypto';
import { isDeleting, keyOf, refOf, type KubeObject, type ObjectRef } from '../api/object.ts';
import { backoffDelay } from '../base/backoff.ts';
import { pause, type Clock } from '../base/clock.ts';
import { deadline, whenAborted } from '../base/deadline.ts';
import { jsonEqual } from '../base/json.ts';
import type { Logger } from '../base/logger.ts';
import type { Change } from '../cache/store.ts';
import { READY } from '../conditions/condition.ts';
import { storedConditions } from '../conditions/conditions.ts';
import { isConflict } from '../client/api-error.ts';
import type { EventRecorder } from '../events/recorder.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { WorkQueue, type Priority, type WorkItem } from '../queue/work-queue.ts';
import { ControllerMetrics } from './controller-metrics.ts';
import { Echoes } from './echoes.ts';
import { exportObjects } from './object-metrics.ts';
import { outcomeOf, programmingErrorIn, type Failed, type Outcome, type Setback } from './outcome.ts';
import type { Reconciler } from './reconciler.ts';
import { ObjectRun } from './run.ts';
import { Workers } from './workers.ts';

export interface ControllerContext {
  clock: Clock;
  log: Logger;
  metrics: Metrics;
  events: EventRecorder;
  /** Absent or 0: no resync. */
  syncPeriodMs?: number;
  watchFilter?: string;
  /** Identifies the management cluster, for controllers with `ownership`. */
  clusterId: () => Promise<string>;
  /** Throws when this process may no longer act. */
  verifyLeadership?: () => void;
}

export const WATCH_FILTER_LABEL = 'cluster.x-k8s.io/watch-filter';

const CONFLICT_BACKOFF = { baseMs: 5, maxMs: 1000 };
/** These take about 3 s, which outlasts a lagging cache. */
const MAX_SILENT_CONFLICTS = 10;
const UNWRITABLE_PAUSE_MS = 60_000;

/** What only a person changes. */
function inputOf(object: KubeObject): unknown {
  const { generation, annotations, labels } = object.metadata;
  return [generation, annotations, labels, isDeleting(object)];
}

/** Turns changes into queued keys, keys into runs, and outcomes back into the queue. */
export class Controller<T extends KubeObject = KubeObject> {
  readonly name: string;
  readonly #reconciler: Reconciler<T>;
  readonly #context: ControllerContext;
  readonly #workers: Workers;
  readonly #secondPool: Workers;
  readonly #queue: WorkQueue;
  readonly #metrics: ControllerMetrics;
  readonly #echoes = new Echoes();
  readonly #lastSetbacks = new Map<string, Setback>();
  /** How many runs in a row have met a conflict. */
  readonly #conflicts = new Map<string, number>();
  /** Keys whose last result could not be stored. Only an edit brings their next run forward. */
  readonly #unwritable = new Map<string, { input: unknown; until: number }>();
  /** Keys whose object has gone since their last run. */
  readonly #deleted = new Set<string>();
  readonly #running = new Set<Promise<void>>();
  #signal: AbortSignal | undefined;
  #dispatching = false;

  constructor(reconciler: Reconciler<T>, context: ControllerContext) {
    const { clock } = context;
    const { name = reconciler.for.kind.kind.toLowerCase(), concurrency = 1, backoff } = reconciler;
    this.name = name;
    this.#reconciler = reconciler;
    this.#context = context;
    this.#workers = new Workers(concurrency, () => this.#dispatchSoon());
    this.#secondPool = new Workers(reconciler.secondPool?.concurrency ?? 0, () => this.#dispatchSoon());
    const onDue = (): void => {
      this.#metrics.added();
      this.#dispatchSoon();
    };
    this.#queue = new WorkQueue({ clock, backoff, onDue });
    this.#metrics = new ControllerMetrics(context.metrics, {
      name,
      concurrency: concurrency + (reconciler.secondPool?.concurrency ?? 0),
      // A standby's queue holds every object, and none of them is its work.
      depth: (priority) => (this.#signal ? this.#queue.depth(priority) : 0),
      clock,
    });
    exportObjects(context.metrics, {
      reconciler,
      objects: () => (this.#signal ? reconciler.for.list().filter((object) => this.#isOurs(object)) : []),
      isFailing: (key) => (this.#lastSetbacks.get(key)?.type ?? 'waiting') !== 'waiting',
      clock,
    });
    reconciler.for.subscribe((change, initial) => this.#changed(change, initial));
    for (const watch of reconciler.watches ?? []) watch((ref, priority) => this.enqueue(ref, priority));
  }

  /** Asks for a run, for a reason that no informer sees. */
  enqueue(ref: ObjectRef, priority: Priority = 'normal'): void {
    this.#queue.add(this.#reconciler.for.kind.namespaced ? keyOf(ref) : ref.name, { priority });
  }

  /** Works until the signal fires, then waits for the runs in progress to settle. */
  async run(signal: AbortSignal): Promise<void> {
    this.#signal = signal;
    this.#dispatchSoon();
    await Promise.all([whenAborted(signal), this.#resync(signal)]);
    this.#queue.close();
    await Promise.all(this.#running);
  }

  #changed(change: Change<T>, initial: boolean): void {
    const { metadata } = change.object;
    const key = keyOf(metadata);
    if (change.type === 'update') {
      if (this.#reconciler.when?.(change.old, change.object) === false) return;
      const sameSpec = change.old.metadata.generation === metadata.generation;
      if (sameSpec && !this.#echoes.isNews(key, metadata.resourceVersion)) return;
    }
    if (change.type === 'delete') {
      this.#forget(key);
      this.#deleted.add(key);
    }
    this.#queue.add(key, { priority: initial ? 'low' : 'normal' });
  }

  async #resync(signal: AbortSignal): Promise<void> {
    const { clock, syncPeriodMs } = this.#context;
    while (syncPeriodMs && !signal.aborted) {
      await pause(clock, syncPeriodMs * (0.9 + Math.random() / 5), signal);
      for (const object of this.#reconciler.for.list()) if (this.#isOurs(object)) this.enqueue(object.metadata, 'low');
    }
  }

  /** Deferred, so that the several adds which one event causes make one run. */
  #dispatchSoon(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    queueMicrotask(() => {
      this.#dispatching = false;
      const signal = this.#signal;
      while (signal && !signal.aborted) {
        const item = this.#take();
        if (!item) break;
        const workers = this.#poolOf(item.key);
        workers.take();
        const work = this.#process(item, workers, signal).finally(() => {
          this.#running.delete(work);
          workers.release();
        });
        this.#running.add(work);
      }
    });
  }

  #take(): WorkItem | undefined {
    if (!this.#workers.hasRoom && !this.#secondPool.hasRoom) return undefined;
    return this.#queue.take((key) => this.#poolOf(key).hasRoom);
  }

  #poolOf(key: string): Workers {
    const { secondPool, for: informer } = this.#reconciler;
    const object = secondPool && informer.get(refOf(key));
    return object && secondPool.takes(object) ? this.#secondPool : this.#workers;
  }

  async #process(item: WorkItem, workers: Workers, signal: AbortSignal): Promise<void> {
    const { key } = item;
    const ref = refOf(key);
    const log = this.#context.log.child({
      controller: this.name,
      controllerKind: this.#reconciler.for.kind.kind,
      ...ref,
      reconcileID: randomUUID(),
    });
    this.#metrics.started(item);
    // Runs that need no I/O would otherwise follow each other without ever letting a timer or a socket in.
    await new Promise(setImmediate);
    const outcome = await this.#reconcile(key, { log, workers }, signal).catch((error: unknown) =>
      outcomeOf(error, { signal }),
    );
    if (outcome.type === 'failed') {
      const { error, setback } = outcome;
      log.error({ error, reason: setback.reason, stack: programmingErrorIn(error)?.stack }, 'reconcile failed');
    }
    this.#metrics.ended(key, outcome);
    this.#requeue(item, outcome);
    this.#queue.done(key);
  }

  async #reconcile(
    key: string,
    { log, workers }: { log: Logger; workers: Workers },
    parent: AbortSignal,
  ): Promise<Outcome> {
    const { clock, events, clusterId, verifyLeadership } = this.#context;
    verifyLeadership?.();
    if (parent.aborted) return { type: 'aborted' };
    const object = this.#reconciler.for.get(refOf(key));
    if (this.#deleted.delete(key) || !object) this.#reconciler.forget?.(key);
    if (!object) return { type: 'gone' };
    if (!this.#isOurs(object)) return { type: 'done' };
    const pause = this.#unwritable.get(key);
    if (pause && clock.now() < pause.until && jsonEqual(pause.input, inputOf(object))) {
      return { type: 'done', requeueAfterMs: pause.until - clock.now(), setback: this.#lastSetbacks.get(key) };
    }
    this.#unwritable.delete(key);

    using limit = deadline(clock, { timeoutMs: this.#reconciler.timeoutMs, subject: 'the reconcile', parent });
    const run = new ObjectRun(this.#reconciler, object, {
      ...{ clock, log, events, clusterId, signal: limit.signal },
      withoutWorker: workers.without,
      lastSetback: this.#lastSetbacks.get(key),
      conflictLasts: (this.#conflicts.get(key) ?? 0) >= MAX_SILENT_CONFLICTS,
    });
    this.#echoes.runStarted(key);
    try {
      return await run.execute();
    } finally {
      if (this.#echoes.runEnded(key, run.ownVersions)) this.#queue.add(key);
    }
  }

  #isOurs(object: T): boolean {
    const wanted = this.#reconciler.watchFilter === false ? undefined : this.#context.watchFilter;
    if (wanted && object.metadata.labels?.[WATCH_FILTER_LABEL] !== wanted) return false;
    return !this.#reconciler.ignore?.(object);
  }

  #requeue({ key, priority }: WorkItem, outcome: Outcome): void {
    const conflicts = this.#conflicts.get(key) ?? 0;
    if (outcome.type === 'conflict') this.#conflicts.set(key, conflicts + 1);
    else if (outcome.type !== 'failed' || !isConflict(outcome.error)) this.#conflicts.delete(key);
    switch (outcome.type) {
      case 'done':
        this.#queue.resetFailures(key);
        if (outcome.setback) this.#lastSetbacks.set(key, outcome.setback);
        else if (!this.#stillShowsSetback(key)) this.#lastSetbacks.delete(key);
        if (outcome.requeueAfterMs !== undefined) this.#queue.add(key, { priority, afterMs: outcome.requeueAfterMs });
        break;
      case 'failed':
        this.#lastSetbacks.set(key, outcome.setback);
        this.#retry({ key, priority }, outcome);
        break;
      case 'conflict':
        this.#queue.add(key, { priority, afterMs: backoffDelay(CONFLICT_BACKOFF, conflicts) });
        break;
      case 'gone':
        this.#forget(key);
        break;
      case 'aborted':
        break;
    }
  }

  #retry({ key, priority }: Pick<WorkItem, 'key' | 'priority'>, { retry, unwritable }: Failed): void {
    const object = this.#reconciler.for.get(refOf(key));
    if (unwritable && object) {
      const afterMs = Math.max(UNWRITABLE_PAUSE_MS, typeof retry === 'number' ? retry : 0);
      this.#unwritable.set(key, { input: inputOf(object), until: this.#context.clock.now() + afterMs });
      this.#queue.add(key, { priority, afterMs });
    } else if (retry === 'backoff') this.#queue.retry(key, priority);
    else if (retry !== 'never') this.#queue.add(key, { priority, afterMs: retry });
  }

  /** A run that only finds that its retry is not due yet has put nothing right. */
  #stillShowsSetback(key: string): boolean {
    const { for: informer, status } = this.#reconciler;
    const object = informer.get(refOf(key));
    if (!object || status?.readyOnSuccess !== false || this.#reconciler.paused?.(object) !== undefined) return false;
    return storedConditions(object, status).some(({ type, status: value }) => type === READY && value === 'False');
  }

  #forget(key: string): void {
    this.#conflicts.delete(key);
    this.#unwritable.delete(key);
    this.#queue.forget(key);
    this.#echoes.forget(key);
    this.#lastSetbacks.delete(key);
  }
}
