import { keyOf, type KubeObject } from '../api/object.ts';
import type { Informer } from '../cache/informer.ts';
import { conflict } from '../client/api-error.ts';
import type { Run } from './reconciler.ts';

interface EditSignal extends Disposable {
  readonly signal: AbortSignal;
}

/** What has happened to an object since its run started, which may be long ago. */
export class Edits<T extends KubeObject> {
  readonly #objects: Informer<T>;
  readonly #checks = new Map<string, Set<() => void>>();

  constructor(objects: Informer<T>) {
    this.#objects = objects;
    objects.subscribe(({ object }) => {
      for (const check of this.#checks.get(keyOf(object.metadata)) ?? []) check();
    });
  }

  /** Whether the spec has been edited, or the deletion begun. */
  isOvertaken({ metadata }: T): boolean {
    return this.#objects.get(metadata)?.metadata.generation !== metadata.generation;
  }

  latest(object: T): T {
    return this.#objects.get(object.metadata) ?? object;
  }

  /**
   * Fires with the run's signal, and when the run is overtaken or `hasEnded` holds. The runtime takes that for a
   * conflict, and starts the next run.
   */
  until(
    { object, signal: parent }: Run<T>,
    hasEnded: (latest: T) => boolean = () => this.isOvertaken(object),
  ): EditSignal {
    const { metadata } = object;
    const key = keyOf(metadata);
    const edited = new AbortController();
    const check = (): void => {
      const latest = this.#objects.get(metadata);
      if (latest?.metadata.uid !== metadata.uid || hasEnded(latest)) edited.abort(conflict('the object has changed'));
    };
    const checks = this.#checks.get(key) ?? new Set();
    this.#checks.set(key, checks.add(check));
    check();
    return {
      signal: AbortSignal.any([parent, edited.signal]),
      [Symbol.dispose]: () => {
        checks.delete(check);
        if (checks.size === 0) this.#checks.delete(key);
      },
    };
  }
}
