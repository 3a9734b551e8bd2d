// A lagging watch can owe the echoes of several runs, and a relist skips some for good.
const MAX_EXPECTED = 16;

/**
 * Tells the watch events that only echo a run's own writes from news. Without it every write would cost one more
 * run, and a failing run that rewrites its message would skip its backoff.
 */
export class Echoes {
  /** Per running key, the versions seen so far. An echo can arrive before the reply that would identify it. */
  readonly #held = new Map<string, string[]>();
  readonly #expected = new Map<string, Set<string>>();

  runStarted(key: string): void {
    this.#held.set(key, []);
  }

  /** Whether anything but echoes arrived during the run. */
  runEnded(key: string, ownVersions: readonly string[]): boolean {
    const held = this.#held.get(key) ?? [];
    this.#held.delete(key);
    const expected = [...(this.#expected.get(key) ?? []), ...ownVersions].slice(-MAX_EXPECTED);
    if (expected.length > 0) this.#expected.set(key, new Set(expected));
    return held.filter((version) => !this.#consume(key, version)).length > 0;
  }

  /** Whether an update should wake the key now. One that arrives during a run is judged when the run ends. */
  isNews(key: string, version: string): boolean {
    if (this.#consume(key, version)) return false;
    const held = this.#held.get(key);
    held?.push(version);
    return held === undefined;
  }

  forget(key: string): void {
    this.#expected.delete(key);
  }

  #consume(key: string, version: string): boolean {
    const expected = this.#expected.get(key);
    if (!expected?.delete(version)) return false;
    if (expected.size === 0) this.#expected.delete(key);
    return true;
  }
}
