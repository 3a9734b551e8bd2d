import { Failure } from '@pentad/shared-runtime';
import { timestamp } from '@pentad/shared-runtime/time';
import { workspaceKey, type Operation } from '../api/workspace.ts';
import type { TfeRun } from '../tfe/models.ts';
import { hasStatus } from '../tfe/transport.ts';
import { messageFor } from './message.ts';
import type { Approval } from './next-action.ts';
import { beforeWriting, remember, type Session } from './session.ts';
import { NO_RUN, type Wanted } from './states.ts';

export interface RunOrder extends Wanted {
  configurationId: string;
  approval: Approval;
  kubernetesVersion?: string;
  /** How many runs with the same purpose have failed before it. */
  failures?: number;
}

/** Stores what it is about to ask for, and only then asks: whatever happens next, the run can be found. */
export async function startRun(session: Session, order: RunOrder): Promise<TfeRun> {
  const { record, run, object, noun, tfe, workspace } = session;
  const { operation, inputsHash, failures, configurationId, approval, kubernetesVersion } = order;
  await beforeWriting(session, 'start a run');
  const before = { ...record };
  const intent = {
    ...NO_RUN,
    operation,
    inputsHash,
    failures,
    kubernetesVersion,
    attempt: (record.attempt ?? 0) + 1,
    runStartedAt: timestamp(run.clock.date()),
    previousRunID: record.runID ?? record.previousRunID,
  };
  remember(session, intent);
  await run.flush();
  const { name, namespace } = object.metadata;
  const marker = { ...intent, noun, name, namespace, mark: run.ownership.mark, isGuarded: approval === 'guarded' };
  try {
    const created = await tfe.createRun({
      workspaceId: workspace.id,
      configurationId,
      message: messageFor(marker),
      autoApply: approval === 'automatic',
      isDestroy: operation === 'Destroy',
      refreshOnly: operation === 'Refresh',
    });
    remember(session, { runID: created.id, runStatus: created.status });
    return created;
  } catch (cause) {
    if (!hasStatus(cause, 400, 401, 403, 404, 422, 429)) throw cause;
    // Refused outright, so there is no run to look for.
    remember(session, { ...Object.fromEntries(Object.keys(intent).map((field) => [field, undefined])), ...before });
    throw hasStatus(cause, 403, 404) ? notPermitted(session, operation) : cause;
  }
}

export function notPermitted({ object, token }: Session, operation: Operation): Failure {
  const [workspace, holder] = [`Workspace ${workspaceKey(object)}`, `the token in Secret ${token.secretName}`];
  return operation === 'Destroy'
    ? new Failure(
        'DestroyNotAllowed',
        `${workspace} does not allow destroy plans, or ${holder} may not start one; allow them, or set deletionPolicy to Retain`,
      )
    : new Failure(
        'Unauthorized',
        `${workspace} takes no runs from ${holder}; use a user or team token with write access`,
      );
}
