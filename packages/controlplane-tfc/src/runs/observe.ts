import { isHandledByRuntime, Waiting } from '@pentad/shared-runtime';
import { timestamp } from '@pentad/shared-runtime/time';
import { READ_ERROR } from '../tfe/log.ts';
import type { TfeRun } from '../tfe/models.ts';
import { summarizePlan } from './guard.ts';
import { claimantOf } from './history.ts';
import { markerIn } from './message.ts';
import { remember, type Session } from './session.ts';
import { isRunOf } from './standing.ts';
import { endingOf } from './states.ts';
import { ageMs } from './timing.ts';
import { secretValues } from './variables.ts';
import { waitingFor } from './waits.ts';

/** How many poll intervals a request whose reply was lost gets to show its run. */
const GRACE_POLLS = 5;

/** Brings the record up to date with its run, and returns the run while it is open. One that has ended is not read. */
export async function observeRun(session: Session): Promise<TfeRun | undefined> {
  const { record, tfe } = session;
  await findRequestedRun(session);
  if (record.runID !== undefined && !endingOf(record.runStatus)) {
    const current = await tfe.run(record.runID);
    await note(session, current);
    if (!endingOf(current.status)) return current;
  }
  await noteRerun(session);
  return undefined;
}

/** Settles a request whose reply was never stored: either its run is found, or it made none and is due again. */
async function findRequestedRun(session: Session): Promise<void> {
  const { record, tfe, workspace, run, services } = session;
  if (record.runID !== undefined || record.runStartedAt === undefined) return;
  const claimant = claimantOf(session);
  const isOwn = (each: TfeRun): boolean => isRunOf(claimant, each);
  // A run that was made is the current one, unless it waits behind a lock.
  const current = workspace.currentRunId === undefined ? [] : [await tfe.run(workspace.currentRunId)];
  const isRequested = (each: TfeRun): boolean => isOwn(each) && markerIn(each.message)?.attempt === record.attempt;
  // Timestamps are cut to the second.
  const graceMs = 1000 + GRACE_POLLS * services.timing.pollMs - ageMs(record.runStartedAt, run.clock.date());
  const listed = current.some(isRequested) || graceMs > 0 ? [] : await tfe.recentRuns(workspace.id, isOwn);
  const found = [...current, ...listed].find(isRequested);
  if (!found && graceMs > 0) {
    throw new Waiting('RunInProgress', 'Checking whether the last request made a run', { retryAfterMs: graceMs });
  }
  remember(session, found ? { runID: found.id } : { runStartedAt: undefined });
}

async function note(session: Session, current: TfeRun): Promise<void> {
  const { record, run } = session;
  const now = timestamp(run.clock.date());
  const ending = endingOf(current.status);
  remember(session, {
    runID: current.id,
    runStatus: current.status,
    awaitingApprovalSince: current.isConfirmable ? (record.awaitingApprovalSince ?? now) : undefined,
    plan: record.plan ?? (current.isConfirmable ? await summarizePlan(session, current) : undefined),
    runFinishedAt: ending && (record.runFinishedAt ?? now),
    runError: ending === 'Failed' ? await explain(session, current) : undefined,
  });
}

async function explain(session: Session, failed: TfeRun): Promise<string | undefined> {
  try {
    const input = { log: await session.tfe.failedLog(failed), secrets: await secretValues(session) };
    return (await session.services.jobs.run(READ_ERROR, input, session.run.signal)) || undefined;
  } catch (error) {
    if (isHandledByRuntime(error, session.run.signal)) throw error;
    session.run.log.warn({ error }, 'cannot read the log of a failed run');
    return undefined;
  }
}

/** After a bad ending: takes a later run that a person has started to the same end as ours, if it has succeeded. */
async function noteRerun(session: Session): Promise<void> {
  const { record, workspace, tfe } = session;
  const { currentRunId } = workspace;
  const ending = endingOf(record.runStatus);
  if (!record.runID || !ending || ending === 'Succeeded') return;
  if (!currentRunId || [record.runID, record.previousRunID].includes(currentRunId)) return;
  const [ours, other] = await Promise.all([tfe.run(record.runID), tfe.run(currentRunId)]);
  const isSameWork = ours.isDestroy
    ? other.isDestroy
    : !other.isDestroy && other.configurationId === ours.configurationId;
  if (!isSameWork || other.isPartial || other.createdAt < ours.createdAt) return;
  if (!endingOf(other.status)) throw waitingFor(session, other);
  if (endingOf(other.status) !== 'Succeeded') return;
  remember(session, { previousRunID: ours.id, runFinishedAt: undefined, failures: undefined, plan: undefined });
  await note(session, other);
}
