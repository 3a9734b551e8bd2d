import { conflict, keyOf, type Informer } from '@pentad/shared-runtime';
import type { Terraform } from '../api/resources.ts';

export interface EditSignal extends Disposable {
  readonly signal: AbortSignal;
}

/** Ends a pass's wait when its object changes. The runtime takes that for a conflict, and starts the next pass. */
export class Edits {
  readonly #objects: Informer<Terraform>;
  readonly #checks = new Map<string, Set<() => void>>();

  constructor(objects: Informer<Terraform>) {
    this.#objects = objects;
    objects.subscribe(({ object }) => {
      for (const check of this.#checks.get(keyOf(object.metadata)) ?? []) check();
    });
  }

  until({ metadata }: Terraform, hasEnded: (latest: Terraform) => boolean, parent: AbortSignal): EditSignal {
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
