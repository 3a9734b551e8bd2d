import { sha256 } from '@pentad/shared-runtime/data';
import { workspaceKey } from '../api/workspace.ts';
import { terraformTextIn } from '../module/archive.ts';
import { passesSameInputs } from '../module/legacy-module.ts';
import type { TfeRun } from '../tfe/models.ts';
import { unlessNotFound } from '../tfe/transport.ts';
import type { Goal } from './goal.ts';
import type { Inputs } from './inputs.ts';
import { markerIn } from './message.ts';
import { remember, replaceRecord, type Session } from './session.ts';
import { isRunOf, recordFrom, settles, standingOf, UNCOMPARED, type Claimant } from './standing.ts';
import { endingOf, NO_RUN } from './states.ts';

export interface History {
  /** Why the workspace is not the object's, if it is not: "The workspace org/prod, which holds resources,". */
  taken?: string;
  /** The object's run that still waits in a workspace which is not its own. */
  stray?: TfeRun;
  /** The record was lost or out of date, and has been made anew from the workspace's runs. */
  isRebuilt?: boolean;
}

export function claimantOf({ object, noun, run, record, services }: Session): Claimant {
  const { name, namespace } = object.metadata;
  const { mark, inherited } = run.ownership;
  const disputedRunIds = inherited ? services.contenders.disputedRunIds(object) : [];
  return { noun, name, namespace, mark, inherited, record, disputedRunIds };
}

/** Finds out whose the workspace is, and brings the record in line with its runs. At rest it costs no request. */
export async function readHistory(session: Session): Promise<History> {
  const { record, workspace, object, run } = session;
  const claimant = claimantOf(session);
  const isChecked = record.mark === claimant.mark && record.workspaceID === workspace.id;
  if (isChecked && [record.runID, record.checkedRunID].includes(workspace.currentRunId)) return {};
  const current = workspace.currentRunId === undefined ? undefined : await session.tfe.run(workspace.currentRunId);
  // A person's run is judged when it has ended.
  if (isChecked && current && !endingOf(current.status) && !markerIn(current.message)) return {};

  const runs = await runsToJudge(session, claimant, current);
  const standing = standingOf(claimant, runs, await isEmpty(session));
  if (standing.type === 'taken' && !run.ownership.adopting) {
    remember(session, { mark: undefined });
    const stray = standing.latest?.isDiscardable ? standing.latest : undefined;
    return { taken: `The workspace ${workspaceKey(object)}, ${standing.by},`, stray };
  }
  const [newest] = runs;
  const latest = standing.type === 'own' || standing.latest === newest ? standing.latest : undefined;
  const rebuilt = latest && recordFrom(latest, record, workspace.id);
  if (rebuilt)
    replaceRecord(session, { ...rebuilt, destroyed: rebuilt.destroyed ?? (await wasDestroyed(session, latest)) });
  else if (!latest) startAfresh(session, standing.type === 'taken' ? newest : undefined);
  if (latest && standing.type !== 'taken') remember(session, { mark: claimant.mark, checkedRunID: current?.id });
  return { isRebuilt: rebuilt !== undefined };
}

/** The list of runs has a tight rate limit, and the current run alone is usually enough. */
async function runsToJudge(session: Session, claimant: Claimant, current: TfeRun | undefined): Promise<TfeRun[]> {
  const { workspace, tfe, record } = session;
  if (!workspace.locked && current && settles(claimant, current)) return [current];
  if (!workspace.locked && !current && workspace.hasNoState && record.runID === undefined) return [];
  const runs = await tfe.recentRuns(workspace.id, (each) => settles(claimant, each));
  if (record.runID === undefined || runs.some((each) => settles(claimant, each) || each.id === record.runID))
    return runs;
  // The object's own run may lie beyond those that are searched.
  const recorded = await unlessNotFound(tfe.run(record.runID));
  return recorded?.workspaceId === workspace.id && isRunOf(claimant, recorded) ? [...runs, recorded] : runs;
}

/** The count of resources lags behind the state, until the service has processed that. */
async function isEmpty({ workspace, tfe }: Session): Promise<boolean> {
  if (workspace.hasNoState) return true;
  if (!workspace.isEmpty) return false;
  return (await unlessNotFound(tfe.currentStateVersion(workspace.id)))?.isProcessed ?? true;
}

/** A run that has yet to build anything may follow a destroy, whose state is then still the current one. */
async function wasDestroyed({ workspace, tfe }: Session, latest: TfeRun): Promise<true | undefined> {
  if (workspace.hasNoState || endingOf(latest.status) === 'Succeeded') return undefined;
  const { runId } = (await unlessNotFound(tfe.currentStateVersion(workspace.id))) ?? {};
  return (runId !== undefined && (await unlessNotFound(tfe.run(runId)))?.isDestroy) || undefined;
}

/** For a workspace that is free or being adopted: a run is due, and none that the record names counts. */
function startAfresh(session: Session, adopted: TfeRun | undefined): void {
  const { record, workspace } = session;
  if (record.workspaceID !== workspace.id) replaceRecord(session, { workspaceID: workspace.id });
  if (record.runID !== undefined) remember(session, NO_RUN);
  const configurationVersionID = record.configurationVersionID ?? adopted?.configurationId;
  remember(session, { mark: undefined, previousRunID: adopted?.id, configurationVersionID });
}

/** Decides whether the Go provider's last run still stands. That our hash differs from its MD5 proves nothing. */
export async function compareLegacyRun(session: Session, goal: Goal, inputs: Inputs): Promise<void> {
  const { record, tfe, object } = session;
  if (record.inputsHash !== UNCOMPARED) return;
  const archive = await unlessNotFound(tfe.download(record.configurationVersionID ?? ''));
  const text = archive && (await terraformTextIn(archive));
  const isSame = text === undefined ? undefined : passesSameInputs(text, object.spec, goal.call);
  if (!isSame) {
    remember(session, { inputsHash: 'different', needsApproval: isSame === undefined || undefined });
    return;
  }
  // A failed run may have failed on the old root module's own faults, so its retry gets a new one.
  const isReusable = endingOf(record.runStatus) !== 'Failed' && !goal.call.unwatched?.length;
  remember(session, {
    inputsHash: inputs.hash,
    configurationHash: isReusable ? sha256(inputs.rootModule.text()) : undefined,
  });
}
