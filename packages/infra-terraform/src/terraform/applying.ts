import { randomUUID } from 'node:crypto';
import { Failure, step, type Run } from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Applying } from '../api/status.ts';
import type { Readiness } from '../plans/status.ts';
import { RunnerLost } from '../pods/runners.ts';
import type { Result, Step } from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import { claimNewLineage, holdState } from './owning.ts';
import { reopenSession, type RunnerSession } from './runner-session.ts';
import { recordApplying, recordLost, recordNeverStarted, recordOutcome, recordUnfinished } from './status/apply.ts';
import { showStage, STAGE } from './status/messages.ts';
import { recordAppliedState } from './status/state.ts';

type ApplyServices = Pick<Services, 'claims' | 'latestStates' | 'lookups'>;

interface Started {
  session: RunnerSession;
  applying: Applying;
}

/** Applies the plan that the runner has. The status records the apply before it starts, so no restart repeats it. */
export async function apply(
  run: Run<Terraform>,
  { session, revision, approval }: { session: RunnerSession } & Pick<Applying, 'revision' | 'approval'>,
  services: ApplyServices,
): Promise<Readiness> {
  const { object } = run;
  const { handle } = session;
  const generation = object.metadata.generation ?? 0;
  const applying = { id: randomUUID(), runner: handle.uid, revision, approval, generation };
  await step({ reason: REASON.runnerFailed, message: 'Cannot protect the runner from eviction' }, () =>
    handle.blockEviction(true),
  );
  recordApplying(run, applying);
  await showStage(run, STAGE.applying);
  // After the status, so that a controller killed between the two writes finds an apply that never started.
  recordUnfinished(object);
  await run.flush();
  const destroy = object.status?.plan?.isDestroyPlan ?? false;
  const result = await follow(run, { session, applying }, { apply: { destroy } });
  return settle(run, { session, applying, result }, services);
}

/** The runner of the apply that an earlier pass, or an earlier controller, started. */
export function reattach(
  run: Run<Terraform>,
  applying: Applying,
  services: Pick<Services, 'runners' | 'edits'>,
): Promise<RunnerSession> {
  return reopenSession(run, applying.runner, services).catch(giveUpIfLost(run, applying));
}

/** Waits for that apply. `undefined` when it never started, which leaves its plan pending. */
export async function resume(
  run: Run<Terraform>,
  started: Started,
  services: ApplyServices,
): Promise<Readiness | undefined> {
  const result = await follow(run, started, {});
  if (!result.unknown) return settle(run, { ...started, result }, services);
  recordNeverStarted(run);
  await started.session.handle.blockEviction(false);
  return undefined;
}

function follow(run: Run<Terraform>, { session, applying }: Started, request: Step): Promise<Result> {
  return session.attempt(request, { id: applying.id }).catch(giveUpIfLost(run, applying));
}

/** A runner that merely does not answer may still be applying, so only its end ends the apply. */
function giveUpIfLost(run: Run<Terraform>, applying: Applying): (error: unknown) => never {
  return (error) => {
    throw error instanceof RunnerLost ? recordLost(run, applying, error.message) : error;
  };
}

async function settle(
  run: Run<Terraform>,
  { session, applying, result }: Started & { result: Result },
  { claims, latestStates, lookups }: ApplyServices,
): Promise<Readiness> {
  const { object, ownership } = run;
  const { state, failure } = result;
  if (state) {
    await claimNewLineage(object, { state, mark: ownership.mark }, claims);
    recordAppliedState(object, state);
    latestStates.remember(object);
  }
  const outcome = recordOutcome(run, applying, result);
  await run.flush();
  await holdState(run, lookups);
  // The budget also guards a Pod that may hold the only copy of the state, until it is released.
  if (failure?.reason !== REASON.stateNotSaved) await session.handle.blockEviction(false);
  if (outcome instanceof Failure) throw outcome;
  return outcome;
}
