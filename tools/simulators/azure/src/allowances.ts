import { Refusal } from './model.ts';

interface Limit {
  size: number;
  perSecond: number;
}

// Microsoft, "Understand how Azure Resource Manager throttles requests".
const READS: Limit = { size: 250, perSecond: 25 };
const CHANGES: Limit = { size: 200, perSecond: 10 };

// Microsoft, "Compute throttling limits": the buckets of each VM and scale set.
const VM_LIMITS = {
  PutVM: { size: 12, perSecond: 4 / 60 },
  LowCostGet: { size: 36, perSecond: 12 / 60 },
  // Microsoft, "Quotas, virtual machine size restrictions, and region availability in AKS": each cluster and each pool.
  PutAks: { size: 20, perSecond: 1 / 60 },
  GetAks: { size: 60, perSecond: 1 },
  GetOperation: { size: 45, perSecond: 15 / 60 },
};

/** The token buckets of Resource Manager, for each caller, and of Compute, for each VM. */
export class Allowances {
  limitsResources = true;
  readonly #buckets = new Map<string, { tokens: number; at: number }>();

  spend(caller: string, method: string): void {
    const kind = method === 'GET' || method === 'DELETE' ? method : 'PUT';
    const waitMs = this.#take(`${caller} ${kind}`, method === 'GET' ? READS : CHANGES);
    if (waitMs > 0)
      throw new Refusal(429, 'SubscriptionRequestsThrottled', 'Too many requests.', { retryAfterMs: 1000 });
  }

  spendOnVm(vm: string, policy: keyof typeof VM_LIMITS): void {
    if (!this.limitsResources) return;
    const retryAfterMs = this.#take(`${vm.toLowerCase()} ${policy}`, VM_LIMITS[policy]);
    if (retryAfterMs === 0) return;
    throw new Refusal(429, 'OperationNotAllowed', 'Too many requests for this resource.', {
      retryAfterMs,
      details: [{ code: 'TooManyRequests', target: `${policy}Resource`, message: 'The allowance is used up.' }],
      headers: { 'x-ms-ratelimit-remaining-resource': `Microsoft.Compute/${policy}Resource;0` },
    });
  }

  /** How long until there is a token, or 0 if one was taken. */
  #take(key: string, { size, perSecond }: Limit): number {
    const now = performance.now();
    const last = this.#buckets.get(key) ?? { tokens: size, at: now };
    const tokens = Math.min(size, last.tokens + ((now - last.at) / 1000) * perSecond);
    if (tokens < 1) return ((1 - tokens) / perSecond) * 1000;
    this.#buckets.set(key, { tokens: tokens - 1, at: now });
    return 0;
  }
}
