// What has come of planning a pull request's latest commit.
import { findCondition, READY } from '@pentad/shared-runtime';
import { REASON, RECONCILING } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { GitRepository } from '../flux/sources.ts';
import type { CommitStatus } from '../git-hosts/repository.ts';
import { isRequested } from '../terraform/schedule.ts';
import { describeCounts } from '../tofu/plan.ts';
import { ERROR_REVISION } from './names.ts';

export type Result =
  | { type: 'planned'; summary: string; planId: string | undefined }
  | { type: 'failed'; summary: string; message: string };
export type Outcome = Result | { type: 'planning'; summary: string };

const PLANNING: Outcome = { type: 'planning', summary: 'Planning' };

export function outcomeOf(copy: Terraform, source: GitRepository | undefined, headCommit: string): Outcome {
  const { metadata, status = {} } = copy;
  const isHead = (revision = ''): boolean => revision.split(/[:/]/).at(-1)?.startsWith(headCommit) === true;
  const fetched = findCondition(source?.status?.conditions, READY);
  if (!isHead(source?.status?.artifact?.revision)) return fetched?.status === 'False' ? failure(fetched) : PLANNING;

  const ready = findCondition(status.conditions, READY);
  const isBusy = findCondition(status.conditions, RECONCILING) !== undefined || isRequested(copy);
  if (!ready || isBusy || status.observedGeneration !== metadata.generation) return PLANNING;
  if (ready.reason === REASON.dependencyNotReady) return { type: 'planning', summary: 'Waiting for a dependency' };
  const stopsEarly = ready.reason === REASON.invalidSpec || ready.reason === REASON.accessDenied;
  if (!isHead(status.lastAttemptedRevision) && !stopsEarly) return PLANNING;
  if (ready.status === 'False') return failure(ready);
  if (ready.reason === REASON.progressing || !isHead(status.lastPlannedRevision)) return PLANNING;

  const { pending, changes } = status.plan ?? {};
  if (!pending) return { type: 'planned', summary: 'No changes', planId: undefined };
  const hasCounts = changes && changes.add + changes.change + changes.destroy > 0;
  return {
    type: 'planned',
    summary: hasCounts ? describeCounts(changes) : 'No resource is added, changed or destroyed',
    planId: pending,
  };
}

function failure({ reason = '', message = '' }: { reason?: string; message?: string }): Outcome {
  return { type: 'failed', summary: `The plan failed: ${reason}`, message };
}

export function stateOf({ type }: Outcome): CommitStatus['state'] {
  return ({ planning: 'pending', planned: 'success', failed: 'failure' } as const)[type];
}

/** What tofu-controller's planner has posted for a copy of its own, in the form of `resultKeyOf`. */
export function postedBeforeOf({ metadata, status = {} }: Terraform): string {
  const failed = metadata.annotations?.[ERROR_REVISION];
  if (failed && failed === status.lastAttemptedRevision) return `failed ${failed}`;
  return status.lastPlanAt ? `planned ${status.lastPlannedRevision ?? ''}` : '';
}

export function resultKeyOf({ status }: Terraform, { type }: Result): string {
  return `${type} ${status?.lastAttemptedRevision ?? ''}`;
}
