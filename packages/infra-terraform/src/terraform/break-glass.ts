import { randomUUID } from 'node:crypto';
import { Failure, isDeleting, Stalled, type Run } from '@pentad/shared-runtime';
import { abortable } from '@pentad/shared-runtime/time';
import { GLASS_STEP, MAX_GLASS_MS, wantsGlassBroken } from '../api/glass.ts';
import { GLASS_MESSAGE, REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Waiter } from '../pods/runners.ts';
import type { Services } from '../services.ts';
import type { RunnerSession } from './runner-session.ts';
import { showStage } from './status/messages.ts';

export function requireBreakGlassAllowed(object: Terraform, isAllowed: boolean): void {
  if (wantsGlassBroken(object) && !isAllowed) throw new Stalled(REASON.accessDenied, GLASS_MESSAGE.refused);
}

export async function holdForShell(
  run: Run<Terraform>,
  session: RunnerSession,
  { edits, waits }: Pick<Services, 'edits' | 'waits'>,
): Promise<never> {
  await showStage(run, GLASS_MESSAGE.broken);
  const wasDeleting = isDeleting(run.object);
  const waiter: Waiter = {
    // Another edit must not take the Pod from under a person who is repairing the state.
    untilEdited: () => edits.until(run, (latest) => !wantsGlassBroken(latest) || isDeleting(latest) !== wasDeleting),
    onDelay: () => Promise.resolve(),
  };
  await waits.wait(run, waiter, {
    until: (signal) => abortable(session.take({ breakGlass: {} }, { id: GLASS_STEP + randomUUID(), signal }), signal),
    timeoutMs: MAX_GLASS_MS,
    timedOut: () => new Failure(REASON.runnerFailed, 'The break-the-glass session has reached its limit of 8 hours'),
    obstacle: () => GLASS_MESSAGE.broken,
  });
  throw new Failure(REASON.reconciliationFailed, 'The break-the-glass session has ended');
}
