import { abortable } from '@pentad/shared-runtime/time';

interface Turn {
  namespace: string;
  begin: () => void;
}

/** Limits how much work runs at once, in all and for one namespace. The rest waits in order. */
export class Turns {
  readonly #limits: { total: number; perNamespace: number };
  readonly #running = new Set<Turn>();
  readonly #waiting = new Set<Turn>();

  constructor(limits: { total: number; perNamespace: number }) {
    this.#limits = limits;
  }

  /** The signal ends only the wait: work that has begun keeps its turn until it settles. */
  async run<T>(namespace: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    const turn = { namespace, begin: () => resolve(undefined) };
    this.#waiting.add(turn);
    this.#admit();
    try {
      await abortable(promise, signal);
      return await work();
    } finally {
      this.#waiting.delete(turn);
      this.#running.delete(turn);
      this.#admit();
    }
  }

  #admit(): void {
    const { total, perNamespace } = this.#limits;
    for (const turn of this.#waiting) {
      if (this.#running.size >= total) return;
      if ([...this.#running].filter(({ namespace }) => namespace === turn.namespace).length >= perNamespace) continue;
      this.#waiting.delete(turn);
      this.#running.add(turn);
      turn.begin();
    }
  }
}
