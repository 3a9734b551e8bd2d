import { describeError, Failure, hasAnnotation, isHandledByRuntime } from '@pentad/shared-runtime';
import { WORKSPACE_ANNOTATION } from '../api/names.ts';
import { approvedRunOf, workspaceKey, type Managed } from '../api/workspace.ts';
import { tend, withdraw } from './act.ts';
import { firstUsable } from './configuration.ts';
import { readHistory } from './history.ts';
import { nextAction, type Action } from './next-action.ts';
import { observeRun } from './observe.ts';
import { withSession, type Scope, type Session } from './session.ts';
import { notPermitted, startRun } from './start.ts';
import type { Wanted } from './states.ts';
import { removeSecretVariables } from './variables.ts';
import { waitingFor } from './waits.ts';

const WANTED: Wanted = { operation: 'Destroy', inputsHash: 'none' };

/** Whether anything shows that the object has run. A move or a restore loses the status, but not the rest. */
export function mayHaveRun(object: Managed): boolean {
  const record = object.status?.terraform ?? {};
  if (record.workspaceID) return (record.runID ?? record.previousRunID ?? record.attempt) !== undefined;
  const { controlPlaneEndpoint, providerIDList } = object.spec;
  const hasOutputs = Boolean(controlPlaneEndpoint?.host || providerIDList?.length);
  return (
    Boolean(record.runID ?? record.configurationVersionID) || hasOutputs || hasAnnotation(object, WORKSPACE_ANNOTATION)
  );
}

export function mayNeedDestroy(object: Managed): boolean {
  return object.spec.deletionPolicy !== 'Retain' && mayHaveRun(object);
}

/** Returns once nothing that the object may destroy is left, and throws until then. It needs no owner. */
export async function cleanUp(scope: Scope): Promise<void> {
  const { object, ownership } = scope.run;
  const everything = `all that the workspace ${workspaceKey(object)} holds`;
  if (object.spec.deletionPolicy === 'Retain') {
    if (mayHaveRun(object)) scope.run.event({ type: 'Normal', reason: 'Retained', message: `Left ${everything}` });
    return;
  }
  if (!ownership.confirmed) scope.run.event(ownership.leftBehind(everything));
  else if (!mayHaveRun(object)) await cleanUpUnused(scope);
  else await withSession(scope, destroy);
}

async function destroy(session: Session): Promise<void> {
  const { record, run, object, services } = session;
  if (await leaveIfTaken(session)) return;
  const open = await observeRun(session);
  const { autoApply, autoApprove: guard } = object.spec;
  const [timing, now] = [services.timing, run.clock.date()];
  const action = nextAction({
    record,
    wanted: WANTED,
    open,
    autoApply,
    guard,
    approved: approvedRunOf(object),
    timing,
    now,
  });
  if (action.type === 'rest' || (!open && (await hasBuiltNothing(session)))) {
    await removeSecretVariables(session);
    return;
  }
  throw await (action.type === 'start' ? start(session, action) : tend(session, action));
}

async function leaveIfTaken(session: Session): Promise<boolean> {
  const { run, object } = session;
  const { taken, stray } = await readHistory(session);
  if (!taken) return false;
  await withdraw(session, stray);
  run.event(run.ownership.leftBehind(`all that the workspace ${workspaceKey(object)} holds`));
  return true;
}

/** Takes back values written for a first run that never came. Nothing was built, so a failure holds up no deletion. */
async function cleanUpUnused(scope: Scope): Promise<void> {
  const { object, signal } = scope.run;
  const hasWritten =
    hasAnnotation(object, WORKSPACE_ANNOTATION) && object.spec.variables?.some((each) => each.valueFrom);
  try {
    await withSession(scope, async (session) => {
      if (await leaveIfTaken(session)) return;
      // After etcd has gone back, the workspace may know of runs that the object does not.
      if (mayHaveRun(object)) await destroy(session);
      else if (hasWritten) await removeSecretVariables(session);
    });
  } catch (error) {
    if (isHandledByRuntime(error, signal) || mayHaveRun(object)) throw error;
    if (!hasWritten) return;
    const message = `Remove the valueFrom variables from workspace ${workspaceKey(object)} by hand: ${describeError(error)}`;
    scope.run.event({ type: 'Warning', reason: 'VariablesLeft', message });
  }
}

/** Then a destroy is needless, and would fail for ever on a module that has never planned. */
async function hasBuiltNothing({ record, workspace, tfe, object: { spec } }: Session): Promise<boolean> {
  if (record.runID === undefined && record.previousRunID === undefined && workspace.isEmpty) return true;
  if (record.stateVersionID || !workspace.hasNoState) return false;
  // Read anew: the last run may have ended since.
  const { hasNoState, lockedBy } = await tfe.workspace(spec.organization, spec.workspace);
  return hasNoState && lockedBy?.type !== 'runs';
}

async function start(session: Session, action: Extract<Action, { type: 'start' }>): Promise<Error> {
  const { record, workspace, object } = session;
  if (!workspace.allowsDestroy) return notPermitted(session, 'Destroy');
  // The newest configuration may be one that never planned, so retries take turns with the last that was applied.
  const candidates = [record.configurationVersionID, record.appliedConfigurationVersionID];
  const configurationId = await firstUsable(session, (action.failures ?? 0) % 2 ? candidates.reverse() : candidates);
  if (configurationId === undefined) {
    return new Failure(
      'ConfigurationUnusable',
      `The service no longer has this object's configuration; destroy in workspace ${workspaceKey(object)} by hand, ` +
        'then set deletionPolicy to Retain',
    );
  }
  return waitingFor(session, await startRun(session, { ...action, ...WANTED, configurationId }));
}
