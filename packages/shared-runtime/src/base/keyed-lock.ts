import { abortable } from './deadline.ts';

/** Runs work one at a time for each key, in the order that it was asked for. Different keys do not wait. */
export class KeyedLock {
  readonly #tails = new Map<string, Promise<unknown>>();

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(work);
    const tail = result.catch(() => undefined);
    this.#tails.set(key, tail);
    try {
      return await result;
    } finally {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    }
  }

  /** Waits for the key's turn, and returns the function that ends it. The signal ends the wait alone. */
  async acquire(key: string, signal: AbortSignal): Promise<() => void> {
    const [begun, ended] = [Promise.withResolvers<undefined>(), Promise.withResolvers<undefined>()];
    const end = (): void => ended.resolve(undefined);
    void this.run(key, () => {
      begun.resolve(undefined);
      return ended.promise;
    });
    await abortable(begun.promise, signal).catch((error: unknown) => {
      end();
      throw error;
    });
    return end;
  }
}
