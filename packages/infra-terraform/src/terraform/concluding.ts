import { annotate, Failure, READY, type Requeue, type Run } from '@pentad/shared-runtime';
import { BUILT_REVISION, builtRevisionOf, isChild } from '../api/child.ts';
import { HEALTH_CHECK, REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { Readiness } from '../plans/status.ts';
import type { HealthChecks, HealthRound } from './health.ts';
import { required, type RunnerSession } from './runner-session.ts';
import { intervalMsOf } from './schedule.ts';
import { setCondition, showsStages, warn } from './status/messages.ts';
import { recordPlanWaits, recordReady } from './status/pass.ts';
import { recordPublished } from './status/published.ts';

/** Publishes the outputs and the inventory, checks the health, and only then says that the object is ready. */
export async function conclude(
  run: Run<Terraform>,
  { session, readiness }: { session: RunnerSession; readiness: Readiness },
  health: HealthChecks,
): Promise<Requeue | undefined> {
  const { object } = run;
  const { plan, lastAttemptedRevision: revision } = object.status ?? {};
  const planPending = Boolean(plan?.pending);
  if (isChild(object) && !planPending) annotate(object, BUILT_REVISION, builtRevisionOf(object) ?? revision);
  const { warnings = [], ...result } = await session.take({ publish: { planPending } });
  const published = required(result.published);
  // After a change only, and not again at each interval.
  if (showsStages(run)) for (const warning of warnings) warn(run, REASON.moduleNotKept, warning);
  recordPublished(run, published);
  if (planPending) {
    recordPlanWaits(run, readiness);
    return undefined;
  }
  const written = { reason: REASON.outputsWritten, message: `Outputs written: ${revision ?? ''}` };
  const ready = published.secretVersion && readiness.reason !== REASON.noDrift ? written : readiness;
  if (object.spec.healthChecks?.length && !object.spec.destroy) {
    return awaitHealth(run, await health.start(object, published.outputs, ready), health);
  }
  run.conditions.remove(HEALTH_CHECK);
  return becomeReady(run, ready);
}

/** Checks that take long go on with no worker, and their end brings the next run. */
export function awaitHealth(
  run: Run<Terraform>,
  { outcome, readiness }: HealthRound,
  health: HealthChecks,
): Requeue | undefined {
  if (!outcome) {
    const waiting = { reason: REASON.progressing, message: 'Waiting for the health checks' };
    if (run.conditions.get(READY)?.status === 'Unknown')
      setCondition(run, { type: READY, status: 'Unknown', ...waiting });
    return undefined;
  }
  health.cancel(run.object.metadata);
  if (outcome.problem !== undefined) {
    setCondition(run, { type: HEALTH_CHECK, status: 'False', reason: REASON.unhealthy, message: outcome.problem });
    throw new Failure(REASON.unhealthy, outcome.problem);
  }
  setCondition(run, { type: HEALTH_CHECK, status: 'True', reason: REASON.healthy, message: 'Health checks succeeded' });
  return becomeReady(run, readiness);
}

function becomeReady(run: Run<Terraform>, readiness: Readiness): Requeue | undefined {
  recordReady(run, readiness);
  const requeueAfterMs = intervalMsOf(run.object.spec);
  return requeueAfterMs === undefined ? undefined : { requeueAfterMs };
}
