import { formatBytes } from '@pentad/shared-runtime/data';
import type { HttpClient, HttpRequest, HttpResponse } from '@pentad/shared-runtime/http';

/** What one run holds of a budget, until it is disposed of. */
export interface Share extends Disposable {
  add(bytes: number): void;
  clear(): void;
}

interface BudgetLimits {
  /** In the plural, for errors. */
  subject: string;
  maxBytes: number;
  /** So much of each share is not counted, and so never refused. */
  freeBytes: number;
}

/** Bounds what all workers hold together. It refuses rather than waits, so that no run queues behind a dead server. */
export class Budget {
  readonly #limits: BudgetLimits;
  #used = 0;

  constructor(limits: BudgetLimits) {
    this.#limits = limits;
  }

  share(): Share {
    const { subject, maxBytes, freeBytes } = this.#limits;
    let held = 0;
    const counted = (bytes: number): number => Math.max(0, bytes - freeBytes);
    const clear = (): void => {
      this.#used -= counted(held);
      held = 0;
    };
    const add = (bytes: number): void => {
      const used = this.#used + counted(held + bytes) - counted(held);
      if (used > maxBytes || held + bytes > maxBytes / 2) {
        // At once, or runs that fill it together would all be refused.
        clear();
        const [all, each] = [formatBytes(maxBytes), formatBytes(maxBytes / 2)];
        throw new Error(`${subject} have reached the limit of ${all} at once, or ${each} for one object`);
      }
      [this.#used, held] = [used, held + bytes];
    };
    return { add, clear, [Symbol.dispose]: clear };
  }
}

/** Adds the body to the share as it arrives. */
export function sendWithin(share: Share, http: HttpClient, request: HttpRequest): Promise<HttpResponse> {
  return http.stream(request, async ({ body, ...head }) => {
    const chunks = [];
    for await (const chunk of body) {
      share.add(chunk.length);
      chunks.push(chunk);
    }
    return { ...head, body: Buffer.concat(chunks) };
  });
}
