import { apiErrorOf } from '@pentad/shared-runtime';
import { sleep, systemClock } from '@pentad/shared-runtime/time';

const RETRY_MS = 250;
/** Any other answer may come from an API server that is stopping or starting. */
const FINAL = [400, 404, 409, 422];

/** Repeats a request until the API server has judged it, as a kubelet does. */
export async function throughOutages(
  request: (isRepeat: boolean) => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  for (let isRepeat = false; ; isRepeat = true) {
    try {
      await request(isRepeat);
      return;
    } catch (error) {
      if (FINAL.includes(apiErrorOf(error)?.code ?? 0)) throw error;
    }
    await sleep(systemClock, RETRY_MS, signal);
  }
}
