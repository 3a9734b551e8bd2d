import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { sleep, type Clock } from '@pentad/shared-runtime/time';
import { MAX_GLASS_MS } from '../api/glass.ts';
import { typeOf } from './paths.ts';

const POLL_MS = 500;

/**
 * Waits until tfctl removes a file, when the user's shell ends. It keeps to the limit itself, since a controller that has
 * restarted does not know when the session began.
 */
export async function breakGlass(scratch: string, clock: Clock, signal: AbortSignal): Promise<void> {
  const file = path.join(scratch, '.break-glass');
  const endsAt = clock.now() + MAX_GLASS_MS;
  await writeFile(file, '');
  while (clock.now() < endsAt && (await typeOf(file))) await sleep(clock, POLL_MS, signal);
  await rm(file, { force: true });
}
