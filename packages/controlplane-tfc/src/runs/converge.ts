import {
  describeError,
  isProtected,
  ReconcileError,
  Stalled,
  Failure,
  type Requeue,
  type Waiting,
} from '@pentad/shared-runtime';
import { parseDuration } from '@pentad/shared-runtime/time';
import { approvedRunOf, workspaceKey } from '../api/workspace.ts';
import { rootModuleOf, type RootModule } from '../module/root-module.ts';
import { tend, withdraw } from './act.ts';
import { ensureConfiguration, firstUsable } from './configuration.ts';
import type { Goal } from './goal.ts';
import { guardOf } from './guard.ts';
import { compareLegacyRun, readHistory } from './history.ts';
import { observeInputs, type Inputs } from './inputs.ts';
import { nextAction, type Action, type Situation } from './next-action.ts';
import { observeRun } from './observe.ts';
import { publishOutputs } from './outputs.ts';
import { announceActions } from './preview.ts';
import { noteWorkspace, remember, withSession, type Scope, type Session } from './session.ts';
import { startRun } from './start.ts';
import { stateOf } from './states.ts';
import { writeVariables } from './variables.ts';
import { waitingFor } from './waits.ts';

/** Takes an object one step towards a successful run of its present inputs, with the outputs published. */
export async function converge(scope: Scope, goal: Goal): Promise<Requeue | undefined> {
  const { run } = scope;
  // Refuses a bad spec before anything is stored.
  const rootModule = rootModuleOf(run.object.spec, goal.call);
  const refreshMs = refreshIntervalOf(scope) ?? goal.defaultRefreshMs;
  await run.addFinalizer();
  return withSession(scope, async (session) => {
    const { situation, inputs } = await observe(session, goal, rootModule);
    const action = nextAction({ ...situation, refreshMs });

    await publishOutputs(session, goal).catch((error: unknown) => {
      // Outputs that are bad or late must not block the change that may correct them.
      if (stateOf(session.record, situation.wanted) === 'Succeeded' || !(error instanceof ReconcileError)) throw error;
    });
    if (run.announce) {
      await announceActions(session, { ...situation, refreshMs }, inputs);
      return undefined;
    }
    await writeVariables(session, inputs.writes);
    if (action.type === 'rest') return rest(session, action.refreshInMs);
    return report(
      session,
      await (action.type === 'start' ? start(session, { goal, inputs }, action) : tend(session, action)),
    );
  });
}

/** Reads the service, and writes only to the record. */
async function observe(
  session: Session,
  goal: Goal,
  rootModule: RootModule,
): Promise<{ situation: Situation; inputs: Inputs }> {
  const { record, run, object, services } = session;
  const { taken, stray, isRebuilt } = await readHistory(session);
  if (taken) {
    await withdraw(session, stray);
    throw run.ownership.refusal(taken, 'WorkspaceInUse');
  }
  if (record.runID !== undefined) noteWorkspace(object);
  if (isRebuilt && !record.destroyed) await goal.restoreStatus();
  const open = await observeRun(session);
  const inputs = await observeInputs(session, rootModule);
  await compareLegacyRun(session, goal, inputs);

  const wanted = { operation: 'Reconcile', inputsHash: inputs.hash } as const;
  const state = stateOf(record, wanted);
  if (state !== 'Due' && state !== 'Superseded') {
    remember(session, { kubernetesVersion: goal.kubernetesVersion });
    // A plan that awaits a person is no proof that the spec is the right one.
    if (state === 'Succeeded' || (isRebuilt && !open?.isConfirmable && state !== 'Stopped')) {
      remember(session, { needsApproval: undefined });
    }
  }
  // After etcd goes back, one cache may recover before another, and then the object alone looks up to date.
  if (isRebuilt) remember(session, { source: goal.source });
  else if (record.inputsHash !== inputs.hash && isOlder(goal.source, record.source))
    remember(session, { needsApproval: true });
  const { timing } = services;
  const [autoApply, guard, now] = [object.spec.autoApply, guardOf(run), run.clock.date()];
  return {
    situation: {
      record,
      wanted,
      open,
      autoApply,
      guard,
      isProtected: isProtected(object),
      approved: approvedRunOf(object),
      timing,
      now,
    },
    inputs,
  };
}

async function start(
  session: Session,
  { goal, inputs }: { goal: Goal; inputs: Inputs },
  action: Extract<Action, { type: 'start' }>,
): Promise<Waiting> {
  const isRefresh = action.operation === 'Refresh';
  if (!isRefresh) refuseRepository(session);
  const applied = isRefresh ? await firstUsable(session, [session.record.configurationVersionID]) : undefined;
  const configurationId = applied ?? (await ensureConfiguration(session, inputs.rootModule.text()));
  const { kubernetesVersion } = goal;
  const created = await startRun(session, { ...action, inputsHash: inputs.hash, configurationId, kubernetesVersion });
  remember(session, { source: goal.source });
  return waitingFor(session, created);
}

function isOlder(source: Goal['source'], recorded: Goal['source']): boolean {
  return source?.uid === recorded?.uid && (source?.generation ?? 0) < (recorded?.generation ?? 0);
}

function rest(session: Session, refreshInMs: number | undefined): Requeue | undefined {
  remember(session, { appliedConfigurationVersionID: session.record.configurationVersionID });
  session.run.ownership.adopted();
  refuseRepository(session, refreshInMs);
  return refreshInMs === undefined ? undefined : { requeueAfterMs: refreshInMs };
}

/** A routine refresh leaves the object ready. */
function report(session: Session, wait: Waiting | Failure): Requeue {
  const { operation, failures } = session.record;
  if (operation !== 'Refresh' || failures || wait.reason !== 'RunInProgress' || !wait.retryAfterMs) throw wait;
  refuseRepository(session, wait.retryAfterMs);
  return { requeueAfterMs: wait.retryAfterMs };
}

/** Refreshes go on meanwhile, so that no kubeconfig expires. */
function refuseRepository({ workspace: { repository }, object }: Session, retryAfterMs = Infinity): void {
  if (repository === undefined) return;
  const problem = `Workspace ${workspaceKey(object)} is connected to ${repository}`;
  const message = `${problem}, so a push there would plan to destroy what the module has built; disconnect it`;
  throw new Failure('WorkspaceHasRepository', message, { retryAfterMs });
}

function refreshIntervalOf({ run }: Scope): number | undefined {
  const { refreshInterval } = run.object.spec;
  try {
    const intervalMs = refreshInterval ? parseDuration(refreshInterval) : undefined;
    if (intervalMs !== undefined && intervalMs < 1000) throw new Error('it must be at least 1s');
    return intervalMs;
  } catch (error) {
    throw new Stalled('InvalidSpec', `refreshInterval: ${describeError(error)}`);
  }
}
