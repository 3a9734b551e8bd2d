import { timestamp } from '@pentad/shared-runtime/time';
import type { RunRecord } from '../api/workspace.ts';
import type { TfeRun } from '../tfe/models.ts';
import { markerIn } from './message.ts';
import { endingOf } from './states.ts';

/** In place of an inputs hash: a run of the Go provider, not yet compared with today's inputs. */
export const UNCOMPARED = 'uncompared';

/** The object whose right to a workspace is in question. */
export interface Claimant {
  noun: string;
  name: string;
  namespace: string | undefined;
  mark: string;
  /** It was built before runs had marks. */
  inherited: boolean;
  record: RunRecord;
  /** The runs that other objects have a better record of. Only a run with no mark can be disputed. */
  disputedRunIds: readonly string[];
}

export type Standing =
  /** `latest` is the object's newest run. */
  { type: 'own'; latest: TfeRun } | { type: 'free'; latest?: TfeRun } | { type: 'taken'; by: string; latest?: TfeRun };

export function isRunOf(claimant: Claimant, { id, message }: TfeRun): boolean {
  const marker = markerIn(message);
  if (marker?.mark) return marker.mark === claimant.mark;
  if (!claimant.inherited) return false;
  const isNamed = marker?.noun === claimant.noun && marker.name === claimant.name;
  if (isNamed && marker.namespace !== undefined && marker.namespace === claimant.namespace) return true;
  const isCandidate = id === claimant.record.runID || (isNamed && marker.namespace === undefined);
  return isCandidate && !claimant.disputedRunIds.includes(id);
}

/** A discarded run has done nothing, so it claims nothing. */
function isClaim(claimant: Claimant, run: TfeRun): boolean {
  return run.status !== 'discarded' && (markerIn(run.message) !== undefined || isRunOf(claimant, run));
}

/** Whether no run before this one can change the standing. */
export function settles(claimant: Claimant, run: TfeRun): boolean {
  return isClaim(claimant, run) && run.status !== 'pending';
}

/** Whose a workspace is, by its runs, newest first. `isEmpty` says that its state holds no resource. */
export function standingOf(claimant: Claimant, runs: readonly TfeRun[], isEmpty: boolean): Standing {
  const own = runs.filter((run) => isRunOf(claimant, run));
  const [latest] = own;
  const repeated = runs.filter(({ message, status }) => !markerIn(message) && status !== 'discarded');
  // A person may turn a plan down, and later run the same configuration.
  const isRepeated = ({ message, configurationId }: TfeRun): boolean =>
    markerIn(message) !== undefined && repeated.some((run) => run.configurationId === configurationId);
  const claims = runs.filter((run) => isClaim(claimant, run) || isRepeated(run));
  // Of two objects that started at once, the first in the queue wins.
  const holder = claims.findLast(({ status }) => !endingOf(status)) ?? claims[0];

  if (holder && latest && own.includes(holder)) {
    const known = [claimant.record.configurationVersionID, ...own.map(({ configurationId }) => configurationId)];
    const other = runs
      .slice(0, runs.indexOf(holder))
      .find((run) => run.status === 'applied' && !run.isReadOnly && !known.includes(run.configurationId));
    return other && !isEmpty
      ? { type: 'taken', by: `whose run ${other.id} applied another configuration`, latest }
      : { type: 'own', latest };
  }
  const busy = runs.find((run) => !endingOf(run.status) && !run.isReadOnly && !own.includes(run));
  if (isEmpty && !busy) return { type: 'free', latest };
  const marker = holder && markerIn(holder.message);
  const unnamed = isEmpty ? `in which the run ${busy?.id ?? ''} is under way` : 'which holds resources';
  return { type: 'taken', by: marker ? `in which the ${marker.noun} "${marker.name}" has run` : unnamed, latest };
}

/** The record as the object's newest run tells it, unless the stored one is at least as new. */
export function recordFrom(latest: TfeRun, stored: RunRecord, workspaceID: string): RunRecord | undefined {
  const marker = markerIn(latest.message);
  const isKnown = stored.workspaceID === workspaceID && (stored.runID ?? stored.attempt) !== undefined;
  if (isKnown && (marker?.attempt ?? 0) <= (stored.attempt ?? 0)) return undefined;
  const isSame = stored.runID === latest.id;
  return {
    workspaceID,
    configurationVersionID: latest.configurationId,
    runID: latest.id,
    runStartedAt: (isSame && stored.runStartedAt) || timestamp(new Date(latest.createdAt)),
    runFinishedAt: isSame && endingOf(latest.status) ? stored.runFinishedAt : undefined,
    operation: latest.isDestroy ? 'Destroy' : (marker?.operation ?? 'Reconcile'),
    attempt: marker?.attempt,
    inputsHash: marker?.inputsHash ?? UNCOMPARED,
    kubernetesVersion: marker?.kubernetesVersion,
    // The spec may come from a backup that is older than this run. Cleared at once if they match.
    needsApproval: marker?.inputsHash === undefined ? undefined : true,
    destroyed: latest.isDestroy && latest.status !== 'discarded' ? true : undefined,
  };
}
