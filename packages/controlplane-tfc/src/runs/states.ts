import type { Operation, RunRecord } from '../api/workspace.ts';

/** The fields that describe one run, all unset. */
export const NO_RUN: RunRecord = {
  runID: undefined,
  runStatus: undefined,
  runStartedAt: undefined,
  awaitingApprovalSince: undefined,
  plan: undefined,
  runFinishedAt: undefined,
  runError: undefined,
  refusedPlan: undefined,
  kubernetesVersion: undefined,
};

export type Ending = 'Succeeded' | 'Failed' | 'Stopped';

const ENDINGS = new Map<string | undefined, Ending>([
  ['applied', 'Succeeded'],
  ['planned_and_finished', 'Succeeded'],
  ['errored', 'Failed'],
  ['policy_soft_failed', 'Failed'],
  ['discarded', 'Stopped'],
  ['canceled', 'Stopped'],
  ['force_canceled', 'Stopped'],
]);

/** `undefined` while the run goes on. The service adds statuses, and an unknown one is never taken for an end. */
export function endingOf(status: string | undefined): Ending | undefined {
  return ENDINGS.get(status);
}

/**
 * Where an object stands:
 *
 *     Due → Running → Succeeded, Failed or Stopped (by a person)
 *              ↓ the inputs change
 *          Superseded → Due
 */
export type State = 'Due' | 'Running' | 'Superseded' | Ending;

export interface Wanted {
  operation: Operation;
  inputsHash: string;
}

export function stateOf(record: RunRecord, wanted: Wanted): State {
  if (record.runID === undefined) return 'Due';
  const ending = endingOf(record.runStatus);
  const isWanted =
    wanted.operation === 'Destroy'
      ? record.operation === 'Destroy'
      : record.operation !== 'Destroy' && record.inputsHash === wanted.inputsHash;
  if (!isWanted) return ending ? 'Due' : 'Superseded';
  return ending ?? 'Running';
}
