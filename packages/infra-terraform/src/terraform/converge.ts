import { requireUnprotected, type Requeue, type Run } from '@pentad/shared-runtime';
import { statusOf, type Terraform } from '../api/resources.ts';
import type { Applying } from '../api/status.ts';
import type { Artifact } from '../flux/sources.ts';
import { approvalOf } from '../plans/approval.ts';
import type { Services } from '../services.ts';
import { apply, reattach, resume } from './applying.ts';
import { conclude } from './concluding.ts';
import { requireOwner } from './owning.ts';
import { plan } from './planning.ts';
import { prepare } from './preparing.ts';
import { openSession } from './runner-session.ts';
import { hasChanged, isDriftCheck, type Observed } from './schedule.ts';
import { awaitStateSecret } from './state-presence.ts';
import { showStage, STAGE } from './status/messages.ts';
import { recordAttempt } from './status/pass.ts';

/** Plans in a runner, and applies what is approved. */
export async function converge(
  run: Run<Terraform>,
  { artifact, observed }: { artifact: Artifact | undefined; observed: Observed },
  services: Services,
): Promise<Requeue | undefined> {
  const { object } = run;
  const { edits, health } = services;
  const { revision } = observed;
  const drift = isDriftCheck(object, observed);
  // Anything else leaves `Ready` as it is: dependants need not stall on a routine check, and a failure stays readable.
  const showsProgress = hasChanged(object, observed);
  recordAttempt(run, observed);
  const hasStateSecret = await awaitStateSecret(run, services);
  if (showsProgress) await showStage(run, STAGE.started);

  await using session = await openSession(run, revision, services);
  const { standing, differences } = await prepare(run, { session, artifact, hasStateSecret }, services);
  const planned = await plan(run, { session, revision, drift, differences }, services);
  requireOwner(object, standing, run.ownership);
  const approval = approvalOf(object);
  if (!approval || edits.isOvertaken(object)) return await conclude(run, { session, readiness: planned }, health);
  if (object.status?.plan?.changes?.destroy) {
    requireUnprotected(edits.latest(object), 'apply a plan that destroys or replaces');
  }
  const applied = await apply(run, { session, revision, approval }, services);
  return await conclude(run, { session, readiness: applied }, health);
}

/** Takes up an apply that an earlier pass began. */
export async function finishApply(run: Run<Terraform>, applying: Applying, services: Services): Promise<Requeue> {
  await using session = await reattach(run, applying, services);
  const applied = await resume(run, { session, applying }, services);
  delete statusOf(run.object).nextRetryAt;
  if (applied) await conclude(run, { session, readiness: applied }, services.health);
  // For whatever has changed in the meantime.
  return { requeueAfterMs: 0 };
}
