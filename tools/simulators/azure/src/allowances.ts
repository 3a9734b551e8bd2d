import { Refusal } from './model.ts';

const READS = { size: 250, perSecond: 25 };
const CHANGES = { size: 200, perSecond: 10 };

/** Resource Manager's token buckets: one each for the reads, writes and deletes of a caller. */
export class Allowances {
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  spend(caller: string, method: string): void {
    const { size, perSecond } = method === 'GET' ? READS : CHANGES;
    const key = `${caller} ${method === 'PATCH' ? 'PUT' : method}`;
    const now = performance.now();
    const last = this.#buckets.get(key) ?? { tokens: size, at: now };
    const tokens = Math.min(size, last.tokens + ((now - last.at) / 1000) * perSecond);
    if (tokens < 1) {
      throw Object.assign(new Refusal(429, 'SubscriptionRequestsThrottled', 'Too many requests.'), {
        retryAfterMs: 1000,
      });
    }
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
  }
}
