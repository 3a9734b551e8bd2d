export interface Backoff {
  baseMs: number;
  maxMs: number;
}

/** `baseMs` doubled for each earlier failure and capped, plus up to 10% so that retries spread out. */
export function backoffDelay({ baseMs, maxMs }: Backoff, earlierFailures: number): number {
  return Math.min(baseMs * 2 ** earlierFailures, maxMs) * (1 + Math.random() / 10);
}
