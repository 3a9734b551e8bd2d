import type { HttpClient as Transport, PipelineResponse } from '@azure/core-rest-pipeline';
import { LruMap } from '@pentad/shared-runtime/data';
import { RateLimiter, type Clock } from '@pentad/shared-runtime/time';
import { ArmError, errorOf } from './error.ts';
import { providerOf } from './id.ts';

const DEFAULT_HOLD_MS = 5000;
const REMEMBERED_HOLDS = 4096;
const SUBSCRIPTION = '';

/** What a 429 asks us to leave alone: the subscription, one resource provider, one path, or nothing. */
function throttledScope({ request, headers }: PipelineResponse, { code }: ArmError): string | undefined {
  // Network also answers 429 for a lock on one resource.
  if (code.startsWith('RetryableError')) return undefined;
  const path = new URL(request.url).pathname.toLowerCase();
  const provider = providerOf(path);
  if (!provider || /^(Subscription|Tenant)/.test(code)) return SUBSCRIPTION;
  // AKS counts the writes of each cluster and each pool.
  if (provider === 'microsoft.containerservice' && request.method === 'PUT') return path;
  if (provider !== 'microsoft.compute') return provider;
  // Compute lists its buckets with what is left in each. Most are those of a single resource.
  return /Subscription\w*;0\b/.test(headers.get('x-ms-ratelimit-remaining-resource') ?? '') ? provider : path;
}

/** Azure's allowance for one principal in one subscription. */
export class Allowance {
  readonly #clock: Clock;
  readonly #reads: RateLimiter;
  readonly #writes: RateLimiter;
  readonly #deletes: RateLimiter;
  /** By scope, the end of the pause that Azure has asked for. */
  readonly #holds = new LruMap<string, number>(REMEMBERED_HOLDS);

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#reads = new RateLimiter(clock, { burst: 250, perSecond: 25 });
    this.#writes = new RateLimiter(clock, { burst: 200, perSecond: 10 });
    this.#deletes = new RateLimiter(clock, { burst: 200, perSecond: 10 });
  }

  /** A transport that keeps to it. */
  over(transport: Transport): Transport {
    return {
      sendRequest: async (request) => {
        const { method } = request;
        const path = new URL(request.url).pathname.toLowerCase();
        this.#refuseIfHeld(path);
        await (method === 'GET' ? this.#reads : method === 'DELETE' ? this.#deletes : this.#writes).take();
        this.#refuseIfHeld(path);
        const reply = await transport.sendRequest(request);
        if (reply.status === 429) this.#hold(reply);
        return reply;
      },
    };
  }

  #hold(reply: PipelineResponse): void {
    const error = errorOf(reply);
    const scope = throttledScope(reply, error);
    if (scope !== undefined) this.#holds.set(scope, this.#clock.now() + (error.retryAfterMs ?? DEFAULT_HOLD_MS));
  }

  /** Such a pause is too long to hold a worker for. */
  #refuseIfHeld(path: string): void {
    const ends = [SUBSCRIPTION, providerOf(path) ?? SUBSCRIPTION, path].map(
      (scope) => this.#holds.get(scope) ?? -Infinity,
    );
    const retryAfterMs = Math.max(...ends) - this.#clock.now();
    const error = { code: 'TooManyRequests', message: 'Requests are paused for as long as it asked.' };
    if (retryAfterMs > 0) throw new ArmError(error, { status: 429, retryAfterMs });
  }
}
