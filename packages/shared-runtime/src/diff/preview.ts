import { isDeleting, keyOf, type KubeObject, type ObjectRef } from '../api/object.ts';
import { deadline } from '../base/deadline.ts';
import { describeError } from '../base/errors.ts';
import type { Outcome } from '../controller/outcome.ts';
import type { Reconciler, Step } from '../controller/reconciler.ts';
import { ObjectRun } from '../controller/run.ts';
import type { EventReport } from '../events/correlator.ts';
import type { Manager } from '../manager/manager.ts';
import { changeOf, describeObject, type PlannedChange } from './change.ts';

/** An object that waited is tried again when another's run wakes it. */
const MAX_RUNS = 3;
const RUN_TIMEOUT_MS = 300_000;

interface Subject {
  reconciler: Reconciler<KubeObject>;
  step: Step<KubeObject>;
  ref: ObjectRef;
  isDue: boolean;
  runs: number;
  changes: PlannedChange[];
  /** Why its last run ended early. */
  stop?: PlannedChange;
}

/** Runs the controllers of a manager whose clients write nothing, and gathers what they would do. */
export class Preview {
  readonly #manager: Manager;
  /** In the order of the controllers, in which owners come before what they own. */
  readonly #subjects: Map<string, Subject>[] = [];

  /** With `everything` each object is due. Otherwise only those that a later change wakes. */
  constructor(manager: Manager, { everything }: { everything: boolean }) {
    this.#manager = manager;
    let isListening = everything;
    for (const reconciler of manager.reconcilers) {
      const { preview: step, for: informer, watches = [] } = reconciler;
      if (!step) continue;
      const subjects = new Map<string, Subject>();
      this.#subjects.push(subjects);
      const wake = ({ namespace, name }: ObjectRef): void => {
        if (!isListening) return;
        const ref = { namespace: informer.kind.namespaced ? namespace : undefined, name };
        const subject = subjects.get(keyOf(ref)) ?? { reconciler, step, ref, isDue: true, runs: 0, changes: [] };
        subject.isDue ||= subject.runs === 0 || (subject.stop !== undefined && subject.runs < MAX_RUNS);
        subjects.set(keyOf(ref), subject);
      };
      informer.subscribe(({ object }) => wake(object.metadata));
      for (const watch of watches) watch(wake);
    }
    isListening = true;
  }

  async changes(): Promise<PlannedChange[]> {
    const all = (): Subject[] => this.#subjects.flatMap((subjects) => [...subjects.values()]);
    this.#manager.dryRun?.take();
    for (let next = all().find(({ isDue }) => isDue); next; next = all().find(({ isDue }) => isDue)) {
      await this.#run(next);
      next.isDue = false;
    }
    return all().flatMap(({ changes, stop }) => (stop ? [...changes, stop] : changes));
  }

  async #run(subject: Subject): Promise<void> {
    const { reconciler, step, ref } = subject;
    const object = reconciler.for.get(ref);
    if (!object || reconciler.ignore?.(object)) return;
    const by = describeObject(object);
    const pause = isDeleting(object) ? 'It is being deleted' : reconciler.paused?.(object);
    subject.runs++;
    if (pause !== undefined) {
      subject.stop = { action: 'unknown', target: by, by, reason: pause };
      return;
    }
    const announce = (change: PlannedChange): void => void subject.changes.push({ by, ...change });
    const record = (_: KubeObject, { type, message }: EventReport): void => {
      if (type === 'Warning') announce({ action: 'warn', target: by, reason: message });
    };
    const { clock, log, dryRun } = this.#manager;
    using limit = deadline(clock, { timeoutMs: RUN_TIMEOUT_MS, subject: 'the preview' });
    const status = { owned: [], ...reconciler.status, events: false };
    const outcome = await new ObjectRun({ ...reconciler, status, reconcile: step, summarize: undefined }, object, {
      ...{ clock, log, announce, events: { record }, signal: limit.signal },
      clusterId: () => this.#manager.identifyCluster(),
      lastSetback: undefined,
      conflictLasts: true,
    }).execute();
    const stop = stopOf(outcome);
    subject.stop = stop && { ...stop, target: by, by };
    for (const written of dryRun?.take() ?? []) {
      const change = changeOf(written);
      // Its status, finalizer and annotations are the controller's own notes.
      if (change && (written.before ?? written.after)?.metadata.uid !== object.metadata.uid) announce(change);
    }
  }
}

function stopOf(outcome: Outcome): Pick<PlannedChange, 'action' | 'reason'> | undefined {
  if (outcome.type === 'failed' && outcome.setback.type === 'stalled')
    return { action: 'refuse', reason: outcome.setback.message };
  if (outcome.type === 'failed') return { action: 'unknown', reason: describeError(outcome.error) };
  if (outcome.type !== 'done') return { action: 'unknown', reason: 'The cluster changed meanwhile' };
  return outcome.setback && { action: 'unknown', reason: outcome.setback.message };
}
