import { conflict, keyOf, type Informer, type Run } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';

interface EditSignal extends Disposable {
  readonly signal: AbortSignal;
}

/** What has happened to an object since its pass started, which may be long ago. */
export class Edits {
  readonly #objects: Informer<Terraform>;
  readonly #checks = new Map<string, Set<() => void>>();

  constructor(objects: Informer<Terraform>) {
    this.#objects = objects;
    objects.subscribe(({ object }) => {
      for (const check of this.#checks.get(keyOf(object.metadata)) ?? []) check();
    });
  }

  /** Whether the spec has been edited, or the deletion begun. */
  isOvertaken({ metadata }: Terraform): boolean {
    return this.#objects.get(metadata)?.metadata.generation !== metadata.generation;
  }

  latest(object: Terraform): Terraform {
    return this.#objects.get(object.metadata) ?? object;
  }

  /**
   * Fires with the run's signal, and when the pass is overtaken or `hasEnded` holds. The runtime takes that for a
   * conflict, and starts the next pass.
   */
  until(
    { object, signal: parent }: Run<Terraform>,
    hasEnded: (latest: Terraform) => boolean = () => this.isOvertaken(object),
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
