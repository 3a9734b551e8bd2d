import type { KubeObject } from '../api/object.ts';
import type { Backoff } from '../base/backoff.ts';
import type { Clock } from '../base/clock.ts';
import type { Logger } from '../base/logger.ts';
import type { Informer } from '../cache/informer.ts';
import type { Client } from '../client/client.ts';
import type { ConditionOptions, Conditions } from '../conditions/conditions.ts';
import type { PlannedChange } from '../diff/change.ts';
import type { EventReport } from '../events/correlator.ts';
import type { Ownership, OwnershipOptions } from '../safety/ownership.ts';
import type { Setback } from './outcome.ts';
import type { ChangeFilter, Watch } from './watches.ts';

/** What a reconciler has for one run over one object. */
export interface Run<T extends KubeObject> {
  /** The run's own copy. Whatever changes in it is written when the run ends, also when it throws. */
  readonly object: T;
  readonly conditions: Conditions;
  /** For the object's cluster. Its calls end when `signal` fires. */
  readonly client: Client;
  /** Fires on shutdown, lost leadership or timeout. */
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly log: Logger;
  /** For a controller with the option `ownership`. */
  readonly ownership: Ownership;
  /** Writes the changes so far. Call it before a slow or irreversible step. `status: false` leaves that for later. */
  flush(options?: { status?: boolean }): Promise<void>;
  /** Stores the controller's finalizer, if it is `deferred` and not there yet. */
  addFinalizer(): Promise<void>;
  /** For what no condition shows. Record transitions only: a converged object must cost no write. */
  event(report: EventReport): void;
  /** Lends the run's worker to other objects during a wait that the run cannot end and take up again. Calls may nest. */
  withoutWorker<R>(wait: () => Promise<R>): Promise<R>;
  /** Only in a preview. Call it in place of each change outside Kubernetes. */
  readonly announce?: (change: PlannedChange) => void;
}

export interface Requeue {
  requeueAfterMs: number;
}

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- most steps return nothing
export type Step<T extends KubeObject> = (run: Run<T>) => Promise<Requeue | void> | Requeue | void;

export interface Finalizer<T extends KubeObject> {
  name: string;
  /** Runs instead of `reconcile` once deletion has begun. Returning no `Requeue` releases the object. */
  cleanup: Step<T>;
  /** The reconciler calls `run.addFinalizer()` itself, before its first side effect, instead of always having it. */
  deferred?: boolean;
  /**
   * Whether `cleanup` would delete anything outside, which the protect annotation then holds up. True by default for a
   * controller with `ownership`.
   */
  destroys?(object: T): boolean;
}

export interface StatusOptions extends ConditionOptions {
  /** Whether a run that does not fail sets `status.observedGeneration`. True by default. */
  observedGeneration?: boolean;
  /** Whether a run that neither fails nor sets `Ready` turns it True. True by default. */
  readyOnSuccess?: boolean;
  /** Whether the runtime records an Event when the outcome of a run changes. True by default. `setbacks`
   * leaves the Events of a run that goes well to the reconciler. */
  events?: boolean | 'setbacks';
}

/** A metric with one series for each object, labelled with its kind, namespace and name. */
export interface ObjectGauge<T extends KubeObject> {
  name: string;
  help: string;
  /** `undefined` leaves the series out. */
  value(object: T): number | undefined;
}

/**
 * A controller: the kind that it is for, what else wakes it, and its domain steps. The runtime fetches the object,
 * honours pause, keeps the finalizer, reports the outcome, writes the changes and requeues.
 */
export interface Reconciler<T extends KubeObject> {
  for: Informer<T>;
  /** For logs and metrics. The lower-case kind by default. */
  name?: string;
  /** Which updates of its own kind wake it. By default all, except the echo of a run's own writes. */
  when?: ChangeFilter<NoInfer<T>>;
  watches?: readonly Watch[];
  /** Objects that are none of its business, and are left untouched. */
  ignore?(object: NoInfer<T>): boolean;
  /** False for a controller that `--watch-filter` does not apply to. */
  watchFilter?: boolean;
  /** Why the object is paused, if it is. A paused object is neither reconciled nor cleaned up. */
  paused?(object: NoInfer<T>): string | undefined;
  /** Runs instead of `reconcile` and `cleanup` while it is. */
  whilePaused?: Step<NoInfer<T>>;
  /**
   * Of the conditions that it owns, the runtime keeps `Ready`, `Paused` and `Deleting`; a step may set `Ready` itself.
   * Without this, outcomes show as Events alone.
   */
  status?: StatusOptions;
  finalizer?: Finalizer<NoInfer<T>>;
  /** For a kind that owns something outside the cluster. It gives each run `ownership`. */
  ownership?: OwnershipOptions<NoInfer<T>>;
  /** The annotations that users write for this kind. A near miss of one stops the object. */
  annotations?: readonly string[];
  gauges?: readonly ObjectGauge<NoInfer<T>>[];
  /** Runs for an object that is being deleted and does not have `finalizer`. */
  whileDeleting?: Step<NoInfer<T>>;
  reconcile: Step<NoInfer<T>>;
  /**
   * Runs instead of `reconcile` for the `diff` command, and may be the same function. Its writes to Kubernetes are
   * recorded and not sent. It must change nothing outside, and announce what it would.
   */
  preview?: Step<NoInfer<T>>;
  /** Follows `reconcile` and `cleanup` however they end, once any setback is in the conditions. For derived status. */
  summarize?(run: Run<NoInfer<T>>, setback: Setback | undefined): void;
  /** Told of each Event that a step records, to send it elsewhere too. The runtime's own are not among them. */
  onEvent?(object: NoInfer<T>, report: EventReport): void;
  /** Called when an object is gone, before any namesake runs, to drop whatever the provider keeps in memory for its key. */
  forget?(key: string): void;
  /** 1 by default. */
  concurrency?: number;
  /** Further workers, for some of the objects. Those and the others never wait for each other's. */
  secondPool?: { concurrency: number; takes(object: NoInfer<T>): boolean };
  /** None by default. */
  timeoutMs?: number;
  backoff?: Backoff;
}
