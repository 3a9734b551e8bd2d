// How a pass speaks to users: conditions, stages and Events.
import { READY, truncate, type ConditionReport, type EventReport, type Run } from '@pentad/shared-runtime';
import { timestamp } from '@pentad/shared-runtime/time';
import { REASON, RECONCILING } from '../../api/names.ts';
import type { Terraform } from '../../api/resources.ts';

export const STAGE = {
  started: 'Reconciliation in progress',
  deleting: 'Deletion in progress',
  initializing: 'Initializing',
  planning: 'Terraform Planning',
  webhooks: 'Waiting for the post-planning webhooks',
  applying: 'Applying',
};

const MAX_MESSAGE_LENGTH = 20_000 + '...'.length;

export function now({ clock }: Run<Terraform>): string {
  return timestamp(clock.date());
}

export function setCondition({ conditions }: Run<Terraform>, report: ConditionReport & { message: string }): void {
  conditions.set({ ...report, message: truncate(report.message, MAX_MESSAGE_LENGTH) });
}

/** A routine check shows none, so that `Ready` stays as it is. */
export function showsStages({ conditions }: Run<Terraform>): boolean {
  return conditions.isTrue(RECONCILING);
}

/** Shows with the next write. Until the pass ends, the object is not ready. */
export function setStage(run: Run<Terraform>, message: string): void {
  setCondition(run, { type: READY, status: 'Unknown', reason: REASON.progressing, message });
  setCondition(run, { type: RECONCILING, status: 'True', reason: REASON.progressing, message });
}

/** Writes the stage, and with it all that has been recorded so far. */
export async function showStage(run: Run<Terraform>, message: string): Promise<void> {
  setStage(run, message);
  await run.flush();
}

export function inform(run: Run<Terraform>, reason: string, message: string): void {
  tell(run, { type: 'Normal', reason, message });
}

export function warn(run: Run<Terraform>, reason: string, message: string): void {
  tell(run, { type: 'Warning', reason, message });
}

function tell(run: Run<Terraform>, report: EventReport): void {
  const message = truncate(report.message, MAX_MESSAGE_LENGTH);
  // No Event can be made in a namespace that is being deleted.
  run.log.info({ reason: report.reason }, message);
  run.event({ ...report, message });
}
