import { Failure, PROTECT_ANNOTATION, Waiting } from '@pentad/shared-runtime';
import { workspaceKey } from '../api/workspace.ts';
import type { TfeRun } from '../tfe/models.ts';
import { linkTo, type Session } from './session.ts';
import { endingOf } from './states.ts';
import { ageMs, easedPollMs, POLLS_FOR_A_PERSON } from './timing.ts';

const AWAITS_OVERRIDE = /(_override|_awaiting_decision)$/;
const UNSURE = 'the spec differs from what the workspace last ran, and may come from an older backup';

/** What an open run is waiting for, and when to look again. `hold` is why the guard has not approved it. */
export function waitingFor(session: Session, current: TfeRun, hold?: string): Waiting {
  const { workspace, services, record, object, run } = session;
  const link = linkTo(session, current.id);
  const forPerson = { retryAfterMs: POLLS_FOR_A_PERSON * services.timing.pollMs };
  if (current.isConfirmable) {
    const why = hold ?? (record.needsApproval && !current.isDestroy ? UNSURE : undefined);
    const message = `Approve or discard the plan at ${link}${why ? `: ${why}` : ''}`;
    return new Waiting('AwaitingApproval', message, { ...forPerson, severity: why ? 'Warning' : 'Info' });
  }
  if (AWAITS_OVERRIDE.test(current.status)) {
    const message = `A policy or run task has failed; override it or discard the run at ${link}`;
    return new Waiting('AwaitingOverride', message, { ...forPerson, severity: 'Warning' });
  }
  const retryAfterMs = easedPollMs(ageMs(record.runStartedAt, run.clock.date()), services.timing);
  const holder = workspace.lockedBy?.id;
  if (current.status === 'pending' && workspace.locked && holder !== current.id && holder !== record.previousRunID) {
    const message = `Workspace ${workspaceKey(object)} is locked by ${holder ?? 'someone'}, so the run waits: ${link}`;
    return new Waiting('WorkspaceLocked', message, { retryAfterMs });
  }
  const reason = current.isDestroy ? 'Deleting' : 'RunInProgress';
  return new Waiting(reason, `Waiting for the ${current.isDestroy ? 'destroy ' : ''}run at ${link}`, { retryAfterMs });
}

/** Says how the record's run ended badly. */
export function badEnding(session: Session, retryInMs: number): Failure | Waiting {
  const { record, services } = session;
  // Looks in between, for a run that a person starts.
  const retryAfterMs = Math.min(retryInMs, 2 * POLLS_FOR_A_PERSON * services.timing.pollMs);
  const link = linkTo(session, record.runID);
  if (record.refusedPlan !== undefined) {
    const message = `The plan at ${link} was discarded: ${record.refusedPlan}; change the spec, or remove ${PROTECT_ANNOTATION}`;
    return new Waiting('DeletionProtected', message, { severity: 'Warning', retryAfterMs });
  }
  if (endingOf(record.runStatus) === 'Failed') {
    const cause = record.runError ? `: ${record.runError}` : '';
    return new Failure('RunErrored', `The run at ${link} failed, and will be tried again${cause}`, { retryAfterMs });
  }
  const [reason, verb] = record.runStatus === 'discarded' ? ['RunDiscarded', 'discarded'] : ['RunCanceled', 'canceled'];
  const next = retryInMs < Infinity ? 'it will be tried again' : 'change the spec, or start a new run there';
  return new Waiting(reason, `The run at ${link} was ${verb}; ${next}`, { severity: 'Warning', retryAfterMs });
}
