import { Failure, isDeleting, Stalled, type Run } from '@pentad/shared-runtime';
import { BREAK_THE_GLASS, GLASS_MESSAGE, REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Edits } from './edits.ts';
import type { RunnerSession } from './runner-session.ts';
import { showStage } from './status/messages.ts';

const MAX_GLASS_MS = 8 * 3_600_000;

export function wantsGlassBroken({ metadata, spec }: Terraform): boolean {
  return spec.breakTheGlass === true || metadata.annotations?.[BREAK_THE_GLASS] !== undefined;
}

export function requireBreakGlassAllowed(object: Terraform, isAllowed: boolean): void {
  if (wantsGlassBroken(object) && !isAllowed) throw new Stalled(REASON.accessDenied, GLASS_MESSAGE.refused);
}

export async function holdForShell(run: Run<Terraform>, session: RunnerSession, edits: Edits): Promise<never> {
  await showStage(run, GLASS_MESSAGE.broken);
  const wasDeleting = isDeleting(run.object);
  using end = edits.until(run, (latest) => !wantsGlassBroken(latest) || isDeleting(latest) !== wasDeleting);
  await session.take({ breakGlass: {} }, { timeoutMs: MAX_GLASS_MS, signal: end.signal });
  throw new Failure(REASON.reconciliationFailed, 'The break-the-glass session has ended');
}
