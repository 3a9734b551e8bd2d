import { causesOf, errorCode } from '@pentad/shared-runtime';
import { backoffDelay, sleep, type Clock } from '@pentad/shared-runtime/time';

export class StatusError extends Error {
  override readonly name = 'StatusError';
  readonly status: number;

  constructor(server: string, status: number) {
    super(`${server} answered ${status}`);
    this.status = status;
  }
}

const BACKOFF = { baseMs: 250, maxMs: 5000 };

function mayPass(error: unknown): boolean {
  const status = causesOf(error).find((link) => link instanceof StatusError)?.status;
  return status === undefined ? /^(E[A-Z_]+$|UND_ERR_)/.test(errorCode(error) ?? '') : status >= 500;
}

/** Repeats a request to one of Flux's controllers, which may be restarting. */
export async function withRetries(
  { retries, clock, signal }: { retries: number; clock: Clock; signal: AbortSignal },
  request: () => Promise<void>,
): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await request();
      return;
    } catch (error) {
      if (failures >= retries || !mayPass(error)) throw error;
      await sleep(clock, backoffDelay(BACKOFF, failures), signal);
    }
  }
}
