import { describeIssues, Failure, Stalled, Waiting } from '@pentad/shared-runtime';
import type * as z from 'zod';
import type { StateVersion, TfeRun } from '../tfe/models.ts';
import { unlessNotFound } from '../tfe/transport.ts';
import type { Goal } from './goal.ts';
import { linkTo, remember, type Session } from './session.ts';
import { endingOf } from './states.ts';
import { ageMs, easedPollMs, POLLS_FOR_A_PERSON, POLLS_FOR_PROCESSING } from './timing.ts';
import { waitingFor } from './waits.ts';

/** Keeps Kubernetes in step with the outputs of the last good state. At rest it costs no request. */
export async function publishOutputs(session: Session, goal: Goal): Promise<void> {
  const { record, workspace, tfe } = session;
  const publish = async (stateVersionId: string, version?: string): Promise<void> =>
    goal.publish(await tfe.outputs(stateVersionId, goal.call.outputs), version);
  const keepLastGood = async (): Promise<void> => {
    if (record.stateVersionID && !(await goal.isPublished())) await publish(record.stateVersionID);
  };

  const hasSucceeded = record.operation !== 'Destroy' && endingOf(record.runStatus) === 'Succeeded';
  // While someone holds the lock, the state may be a snapshot from the middle of their apply.
  const hasMoved = workspace.stateVersionId !== record.stateVersionID && !workspace.locked;
  const isFollowing = record.publishedRunID === record.runID;
  if (!hasSucceeded || (isFollowing && !hasMoved)) return keepLastGood();

  // Read anew: the workspace was read before the run was seen to end.
  const state = await unlessNotFound(tfe.currentStateVersion(workspace.id));
  const writer = await writerOf(session, state);
  // A run's state becomes current only when the workspace is unlocked, which may be after the run shows as applied.
  const isBehind = !isFollowing && record.runStatus === 'applied' && (!state || writer?.isEarlier === true);
  if (isBehind && (workspace.locked || !isOverdue(session))) throw waitingForService(session, "store the run's state");
  if (!state) throw new Failure('OutputsInvalid', 'The workspace has no state, or the token may not read it');
  // Half an apply may list half the machines, and core would delete the other Nodes. An earlier state stands,
  // however its run ended, if ours found nothing to change in it.
  const spoiler = writer && !writer.isEarlier && endingOf(writer.run.status) !== 'Succeeded' ? writer.run : undefined;
  if (spoiler && isFollowing) return keepLastGood();
  if (spoiler && !endingOf(spoiler.status)) throw waitingFor(session, spoiler);
  if (spoiler) {
    const message = `The state is from the failed run at ${linkTo(session, spoiler.id)}, so the last good outputs stay`;
    throw new Stalled('OutputsInvalid', `${message}; start a new run there, or change the spec`);
  }
  if (!state.isProcessed) throw waitingForService(session, 'process the outputs');
  remember(session, { destroyed: undefined });
  await publish(state.id, record.kubernetesVersion);
  remember(session, { stateVersionID: state.id, publishedRunID: record.runID, failures: undefined });
}

/** The run that wrote this state, if that is not the record's. */
async function writerOf(
  { record, tfe }: Session,
  state: StateVersion | undefined,
): Promise<{ run: TfeRun; isEarlier: boolean } | undefined> {
  if (state?.runId === undefined || record.runID === undefined || state.runId === record.runID) return undefined;
  const [run, ours] = await Promise.all([tfe.run(state.runId), tfe.run(record.runID)]);
  return { run, isEarlier: run.createdAt < ours.createdAt };
}

function isOverdue({ record, run, services }: Session): boolean {
  return ageMs(record.runFinishedAt, run.clock.date()) > POLLS_FOR_PROCESSING * services.timing.pollMs;
}

function waitingForService(session: Session, work: string): Waiting | Failure {
  const { record, run, services } = session;
  const { timing } = services;
  if (isOverdue(session)) {
    const message = `The service has yet to ${work}, long after the run at ${linkTo(session, record.runID)}`;
    return new Failure('OutputsDelayed', message, { retryAfterMs: POLLS_FOR_A_PERSON * timing.pollMs });
  }
  const retryAfterMs = easedPollMs(ageMs(record.runFinishedAt, run.clock.date()), timing, timing.pollMs / 2);
  return new Waiting('RunInProgress', `Waiting for the service to ${work}`, { retryAfterMs });
}

/** Names each output that is missing or has the wrong type, and never a value. */
export function checkOutputs<T>(schema: z.ZodType<T>, outputs: Record<string, unknown>): T {
  const result = schema.safeParse(outputs);
  if (result.success) return result.data;
  throw new Stalled(
    'OutputsInvalid',
    `Correct the module's outputs; the last good ones stay: ${describeIssues(result.error)}`,
  );
}
