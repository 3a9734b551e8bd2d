import type { KubeObject } from '@pentad/shared-runtime';
import { abortable, pause, systemClock } from '@pentad/shared-runtime/time';

/** What Rancher does in its own time. */
export type Step = 'namespace' | 'manifest-url' | 'token-secret' | 'download' | 'connect' | 'cleanup';

/** Lets a test slow each step down, or hold one up. */
export class Steps {
  delayMs = 0;
  readonly #holds = new Map<Step, Promise<unknown>>();

  /** Returns the function that lets the step go on. */
  hold(step: Step): () => void {
    const { promise, resolve } = Promise.withResolvers<undefined>();
    this.#holds.set(step, promise);
    return () => resolve(undefined);
  }

  async before(step: Step, signal: AbortSignal): Promise<void> {
    if (this.delayMs > 0) await pause(systemClock, this.delayMs, signal);
    await abortable(this.#holds.get(step) ?? Promise.resolve(), signal);
  }
}

/** What the stand-in's controllers share. */
export interface Context {
  steps: Steps;
  options: { namespace?: string; tokenInUrl?: boolean; keepsNamespaces?: boolean };
  /** Whether the record belongs to the namespace that the stand-in keeps to, if it keeps to one. */
  isOurs: (record: KubeObject) => boolean;
}
