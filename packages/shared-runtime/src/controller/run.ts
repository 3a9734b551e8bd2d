import { addFinalizer, hasFinalizer, isDeleting, removeFinalizer, type KubeObject } from '../api/object.ts';
import type { Clock } from '../base/clock.ts';
import { describeIssues } from '../base/errors.ts';
import { setValueAt } from '../base/json.ts';
import type { Logger } from '../base/logger.ts';
import type { Client } from '../client/client.ts';
import { DELETING, PAUSED, READY, type ConditionReport } from '../conditions/condition.ts';
import { Conditions } from '../conditions/conditions.ts';
import type { EventReport } from '../events/correlator.ts';
import type { EventRecorder } from '../events/recorder.ts';
import { Patcher } from '../patch/patcher.ts';
import { Ownership } from '../safety/ownership.ts';
import { requireSpeltAnnotations, requireUnprotected } from '../safety/protection.ts';
import { isCollectedAfterRestore } from '../safety/restore.ts';
import { Stalled, Waiting } from './errors.ts';
import { isUnwritable, outcomeOf, withFlushError, type Outcome, type Setback } from './outcome.ts';
import type { Finalizer, Reconciler, Requeue, Run, Step } from './reconciler.ts';

export interface RunContext {
  clock: Clock;
  log: Logger;
  events: Pick<EventRecorder, 'record'>;
  announce?: Run<KubeObject>['announce'];
  withoutWorker?: Run<KubeObject>['withoutWorker'];
  signal: AbortSignal;
  /** The setback of the run before, which an object with no conditions cannot remember itself. */
  lastSetback: Setback | undefined;
  conflictLasts: boolean;
  clusterId: () => Promise<string>;
}

type News = Pick<ConditionReport, 'reason' | 'message' | 'severity'>;

/** One run over one object: everything that happens around a reconciler's own steps. */
export class ObjectRun<T extends KubeObject> implements Run<T> {
  readonly object: T;
  readonly conditions: Conditions;
  readonly client: Client;
  readonly signal: AbortSignal;
  readonly clock: Clock;
  readonly log: Logger;
  readonly announce: RunContext['announce'];
  readonly #reconciler: Reconciler<T>;
  readonly #context: RunContext;
  readonly #patcher: Patcher<T>;
  #ownership: Ownership | undefined;
  #summarizes = false;
  #hasLentWorker = false;

  constructor(reconciler: Reconciler<T>, cached: T, context: RunContext) {
    this.#reconciler = reconciler;
    this.#context = context;
    this.#patcher = new Patcher(reconciler.for.kind, cached);
    this.object = this.#patcher.object;
    this.conditions = new Conditions(this.#patcher, reconciler.status ?? { owned: [] }, context.clock);
    this.client = reconciler.for.client.with({ signal: context.signal });
    this.signal = context.signal;
    this.clock = context.clock;
    this.log = context.log;
    this.announce = context.announce;
  }

  get ownVersions(): readonly string[] {
    return this.#patcher.ownVersions;
  }

  get ownership(): Ownership {
    if (!this.#ownership) throw new TypeError('the controller declares no ownership');
    return this.#ownership;
  }

  // Not tied to the run's signal: what a step has learnt must be saved even while the process stops.
  readonly flush: Run<T>['flush'] = (options) => this.#patcher.flush(this.#reconciler.for.client, options);

  readonly addFinalizer = async (): Promise<void> => {
    const { finalizer } = this.#reconciler;
    if (!finalizer) throw new TypeError('the controller declares no finalizer');
    if (hasFinalizer(this.object, finalizer.name)) return;
    addFinalizer(this.object, finalizer.name);
    await this.flush();
  };

  readonly event = (report: EventReport): void => {
    this.#record(report);
    this.#reconciler.onEvent?.(this.object, report);
  };

  async withoutWorker<R>(wait: () => Promise<R>): Promise<R> {
    const { withoutWorker } = this.#context;
    if (!withoutWorker || this.#hasLentWorker) return wait();
    this.#hasLentWorker = true;
    return withoutWorker(wait).finally(() => (this.#hasLentWorker = false));
  }

  async execute(): Promise<Outcome> {
    const { signal, conflictLasts } = this.#context;
    const outcome = await this.#steps().then(
      (requeue): Outcome => ({ type: 'done', requeueAfterMs: requeue?.requeueAfterMs }),
      (error: unknown) => outcomeOf(error, { signal, conflictLasts }),
    );
    if (outcome.type === 'gone') return outcome;
    const setback = 'setback' in outcome ? outcome.setback : undefined;
    try {
      if (setback) this.#showSetback(setback);
      if (this.#summarizes) this.#reconciler.summarize?.(this, setback);
      if (outcome.type === 'done') this.#showGeneration();
      await this.flush();
    } catch (error) {
      return this.#reportUnsaved(withFlushError(outcome, error, conflictLasts), error);
    }
    if (this.#patcher.gone) return { type: 'gone' };
    this.#tellNews(setback);
    return outcome;
  }

  async #reportUnsaved(outcome: Outcome, flushError: unknown): Promise<Outcome> {
    if (outcome.type !== 'failed') return outcome;
    const { setback } = outcome;
    // An Event needs no write to the object, so it goes out whatever the controller's options say.
    if (!this.#isRepeat(setback)) this.#record({ type: 'Warning', reason: setback.reason, message: setback.message });
    if (isUnwritable(flushError)) {
      this.#patcher.discard();
      this.#showSetback(setback);
      await this.flush().catch((error: unknown) => this.log.debug({ error }, 'cannot write the condition alone'));
    }
    return outcome;
  }

  async #steps(): Promise<Requeue | undefined> {
    const { finalizer, reconcile, whileDeleting, annotations, ownership, status, for: informer } = this.#reconciler;
    const deleting = isDeleting(this.object);
    if (deleting && !(finalizer && hasFinalizer(this.object, finalizer.name)))
      return whileDeleting && this.#take(whileDeleting);
    await this.#identify();
    const pause = this.#showPause();
    if (pause !== undefined) return this.#stayPaused(pause);
    this.#ownership?.record();
    if (deleting && finalizer) return this.#cleanUp(finalizer);

    const problem = informer.kind.schema?.safeParse(this.object).error;
    if (problem) throw new Stalled('InvalidSpec', describeIssues(problem));
    if (finalizer && !finalizer.deferred) await this.addFinalizer();
    this.#summarizes = true;
    if (annotations ?? ownership) requireSpeltAnnotations(this.object, annotations);
    const requeue = await this.#take(reconcile);
    const keepsReady = this.conditions.owns(READY) && status?.readyOnSuccess !== false;
    if (keepsReady && !this.conditions.reported(READY)) this.conditions.setTrue(READY);
    return requeue;
  }

  async #identify(): Promise<void> {
    const { ownership: options, finalizer, for: informer } = this.#reconciler;
    if (!options) return;
    this.#ownership = new Ownership(this.object, {
      kind: informer.kind,
      options,
      cluster: await this.#context.clusterId(),
      hasFinalizer: finalizer !== undefined && hasFinalizer(this.object, finalizer.name),
    });
  }

  async #stayPaused(pause: string): Promise<Requeue | undefined> {
    const { whilePaused } = this.#reconciler;
    this.#ownership?.handOver(this.clock.date());
    const requeue = whilePaused && (await this.#take(whilePaused));
    if (!isDeleting(this.object)) return requeue;
    throw new Waiting('DeletionPaused', `The deletion waits until the pause ends. ${pause}`, { severity: 'Warning' });
  }

  async #cleanUp(finalizer: Finalizer<T>): Promise<Requeue | undefined> {
    const ownership = this.#ownership;
    this.#summarizes = true;
    if (this.conditions.owns(DELETING)) this.conditions.setTrue(DELETING);
    if (ownership?.mayBeRestored && (await isCollectedAfterRestore(this.client, this.object))) {
      ownership.doubt('was restored with references to owners that no longer exist, so Kubernetes deleted it');
    }
    const destroys = finalizer.destroys?.(this.object) ?? ownership !== undefined;
    if (destroys && ownership?.confirmed !== false) requireUnprotected(this.object, 'delete what it has built');
    const requeue = await this.#take(finalizer.cleanup);
    if (!requeue) removeFinalizer(this.object, finalizer.name);
    if (this.conditions.owns(READY) && this.conditions.isTrue(READY)) {
      this.conditions.set({ type: READY, status: 'False', reason: DELETING, message: 'The object is being deleted' });
    }
    return requeue;
  }

  async #take(step: Step<T>): Promise<Requeue | undefined> {
    return (await step(this)) ?? undefined;
  }

  #showPause(): string | undefined {
    const message = this.#reconciler.paused?.(this.object);
    if (this.conditions.owns(PAUSED)) {
      if (message === undefined) this.conditions.set({ type: PAUSED, status: 'False', reason: 'NotPaused' });
      else this.conditions.setTrue(PAUSED, PAUSED, message);
    }
    return message;
  }

  #showSetback({ conditions, reason, message, severity }: Setback): void {
    for (const type of conditions) {
      if (type !== READY || this.conditions.owns(READY))
        this.conditions.set({ type, status: 'False', reason, message, severity });
    }
  }

  #showGeneration(): void {
    const { status } = this.#reconciler;
    if (!status || status.observedGeneration === false || isDeleting(this.object)) return;
    if (this.#reconciler.paused?.(this.object) !== undefined) return;
    setValueAt(this.object, ['status', 'observedGeneration'], this.object.metadata.generation);
  }

  /** Records an Event if the outcome differs from the last one, and only once the conditions are stored. */
  #tellNews(setback: Setback | undefined): void {
    const shown = this.conditions.isTrue(PAUSED) ? PAUSED : READY;
    const news = setback ?? this.conditions.reported(shown);
    if (!news || (!setback && shown === READY && this.#reconciler.status?.events === 'setbacks')) return;
    const types = (setback?.conditions ?? [shown]).filter((type) => this.conditions.owns(type));
    const isNew = types.length > 0 ? types.some((type) => this.conditions.changed(type)) : !this.#isRepeat(news);
    if (isNew) this.#tell(news);
  }

  #isRepeat({ reason, message = '' }: News): boolean {
    const { lastSetback } = this.#context;
    return lastSetback?.reason === reason && lastSetback.message === message;
  }

  #tell({ reason, message = '', severity = 'Info' }: News): void {
    const text = message || `${this.object.kind} is now ${reason}`;
    if (severity !== 'Error') this.log.info({ reason }, text);
    if (this.#reconciler.status?.events === false) return;
    this.#record({ type: severity === 'Info' ? 'Normal' : 'Warning', reason, message: text });
  }

  #record(report: EventReport): void {
    this.#context.events.record(this.object, report);
  }
}
