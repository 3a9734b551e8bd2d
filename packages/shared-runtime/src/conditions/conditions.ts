import type { KubeObject } from '../api/object.ts';
import { timestamp, type Clock } from '../base/clock.ts';
import { isList, jsonEqual, setValueAt, valueAt } from '../base/json.ts';
import { findCondition, sortConditions, type Condition, type ConditionReport } from './condition.ts';
import { standardConditions, type ConditionList } from './lists.ts';

export interface ConditionOptions {
  /** The types that this controller writes. All others are left as they are. */
  owned: readonly string[];
  /** Where they are kept. The first list is the one that is read. `status.conditions` by default. */
  lists?: readonly [ConditionList, ...ConditionList[]];
}

interface Subject {
  /** The copy being changed. */
  readonly object: KubeObject;
  /** The object as the server has it. */
  readonly saved: KubeObject;
}

/** The conditions of one object during one run. */
export class Conditions {
  readonly #subject: Subject;
  readonly #initial: KubeObject;
  readonly #owned: readonly string[];
  readonly #lists: readonly [ConditionList, ...ConditionList[]];
  readonly #clock: Clock;
  readonly #reports = new Map<string, ConditionReport>();

  constructor(subject: Subject, options: ConditionOptions, clock: Clock) {
    this.#subject = subject;
    this.#initial = subject.saved;
    this.#owned = options.owned;
    this.#lists = options.lists ?? [standardConditions()];
    this.#clock = clock;
  }

  owns(type: string): boolean {
    return this.#owned.includes(type);
  }

  get(type: string): Condition | undefined {
    return findCondition(read(this.#subject.object, this.#lists[0]), type);
  }

  isTrue(type: string): boolean {
    return this.get(type)?.status === 'True';
  }

  /** What this run last said about `type`, if anything. */
  reported(type: string): ConditionReport | undefined {
    return this.#reports.get(type);
  }

  /** Whether `type` now says something else than when the run began. */
  changed(type: string): boolean {
    const gist = (condition?: Condition): unknown => [condition?.status, condition?.reason, condition?.message];
    return !jsonEqual(gist(findCondition(read(this.#initial, this.#lists[0]), type)), gist(this.get(type)));
  }

  set(report: ConditionReport): void {
    const { type, reason } = report;
    if (!/^[A-Z][A-Za-z0-9]*$/.test(reason)) throw new TypeError(`condition reason "${reason}" is not CamelCase`);
    this.#reports.set(type, report);
    for (const list of this.#lists) {
      const condition = list.render(report, this.#initial.metadata.generation);
      // Against the saved state, so that a status that flips and flips back within a run keeps its time.
      const saved = findCondition(read(this.#subject.saved, list), type);
      const since = saved?.status === condition?.status ? saved?.lastTransitionTime : undefined;
      this.#replace(
        list,
        type,
        condition && { ...condition, lastTransitionTime: since ?? timestamp(this.#clock.date()) },
      );
    }
  }

  setTrue(type: string, reason = type, message?: string): void {
    this.set({ type, status: 'True', reason, message });
  }

  remove(type: string): void {
    for (const list of this.#lists) this.#replace(list, type, undefined);
  }

  #replace(list: ConditionList, type: string, condition: Condition | undefined): void {
    if (!this.owns(type)) throw new TypeError(`condition ${type} is not among those that the controller declares`);
    const existing = read(this.#subject.object, list);
    if (jsonEqual(findCondition(existing, type), condition)) return;
    const others = existing.filter((other) => other.type !== type);
    setValueAt(this.#subject.object, list.path, sortConditions(condition ? [...others, condition] : others));
  }
}

export function storedConditions(object: KubeObject, { lists }: ConditionOptions): Condition[] {
  return read(object, lists?.[0] ?? standardConditions());
}

function read(object: KubeObject, { path }: ConditionList): Condition[] {
  const list = valueAt(object, path);
  return isList(list) ? (list as Condition[]) : [];
}
