import { randomBytes } from 'node:crypto';
import { describeError, Failure, isHandledByRuntime, type Run } from '@pentad/shared-runtime';
import { abortable, formatDuration } from '@pentad/shared-runtime/time';
import { PLAN, REASON } from '../api/names.ts';
import { statusOf, type Terraform } from '../api/resources.ts';
import { memoOf, updateMemo } from '../api/state-memo.ts';
import {
  approvesAutomatically,
  isApproved,
  isDriftOnly,
  neverApplies,
  nextPlanId,
  planIdOf,
} from '../plans/approval.ts';
import { dropPendingPlan, reasonToWait, type Readiness } from '../plans/status.ts';
import { SLOW_AT_MOST_MS, type PodWait } from '../pods/waits.ts';
import type { PlanSummary } from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import { required, waiterOf, type RunnerSession } from './runner-session.ts';
import { forgetLocks } from './status/locks.ts';
import { setCondition, showsStages, showStage, STAGE } from './status/messages.ts';
import {
  recordDrift,
  recordKeptPlan,
  recordNewPlan,
  recordNoDrift,
  type NewPlan,
  type StoredPlan,
} from './status/plan.ts';
import { enabledWebhooks } from './webhooks.ts';

type WebhookServices = Pick<Services, 'webhooks' | 'edits' | 'waits'>;

/** For all of an object's webhooks, and the wait for their turn. */
const WEBHOOKS_TIMEOUT_MS = 15 * 60_000;

interface PlanRequest {
  session: RunnerSession;
  revision: string;
  drift: boolean;
  /** Where a default of this release may change the plan. */
  differences: string[];
}

/** Keeps the pending plan, or makes and stores a new one. A drift check's plan is itself the one that repairs the drift. */
export async function plan(run: Run<Terraform>, request: PlanRequest, services: WebhookServices): Promise<Readiness> {
  const { object } = run;
  const { session, revision, drift } = request;
  const reviewed = await reviewPendingPlan(object, request, isRefused(run));
  if (reviewed && 'summary' in reviewed) return recordKeptPlan(object, reviewed);
  if (reviewed) run.log.info({ plan: object.status?.plan?.pending }, `planning again: ${reviewed.unusable}`);

  const destroy = !drift && object.spec.destroy === true;
  const summary = await runPlan(run, session, { destroy, drift });
  if (!summary.hasChanges) updateMemo(object, { unfinished: undefined, formerDefaults: undefined, ahead: undefined });
  if (drift && !summary.hasChanges) return recordNoDrift(object, revision);
  if (drift) recordDrift(run, summary);
  await askWebhooks(run, session, services);
  return recordNewPlan(run, { ...(await storePlan(object, request, summary)), destroy, drift });
}

/** A new plan, in place of the pending one. */
export async function runPlan(
  run: Run<Terraform>,
  session: RunnerSession,
  { destroy, drift }: { destroy: boolean; drift: boolean },
): Promise<PlanSummary> {
  dropPendingPlan(statusOf(run.object));
  if (showsStages(run)) await showStage(run, STAGE.planning);
  const unlocked = isRefused(run);
  const { failure, plan } = await session.attempt({ plan: { destroy, unlocked } });
  if (failure) throw new Failure(drift ? REASON.driftDetectionFailed : failure.reason, failure.message);
  forgetLocks(run, { tookLock: !unlocked && (run.object.spec.plan?.lock ?? true) });
  return required(plan);
}

export async function askWebhooks(
  run: Run<Terraform>,
  session: RunnerSession,
  { webhooks, edits, waits }: WebhookServices,
): Promise<void> {
  if (enabledWebhooks(run.object).length === 0) return;
  const verdicts: PodWait<void> = {
    until: (signal) => abortable(webhooks.check(run.object, session, signal), signal),
    timeoutMs: WEBHOOKS_TIMEOUT_MS,
    timedOut: () =>
      new Failure(REASON.webhookFailed, `The webhooks gave no verdict within ${formatDuration(WEBHOOKS_TIMEOUT_MS)}`),
    obstacle: (waitedMs) => (waitedMs < SLOW_AT_MOST_MS ? undefined : STAGE.webhooks),
  };
  await waits.wait(run, waiterOf(run, edits), verdicts).catch((error: unknown) => {
    if (!isHandledByRuntime(error, run.signal)) {
      setCondition(run, { type: PLAN, status: 'False', reason: REASON.webhookFailed, message: describeError(error) });
    }
    throw error;
  });
}

/** Such an object plans without the lock, which would hold up the owner. */
function isRefused({ object, ownership }: Run<Terraform>): boolean {
  return !neverApplies(object) && !(object.status?.state?.owned && ownership.confirmed);
}

/** The pending plan, loaded for an apply, if it is still the plan of this revision and these inputs. */
async function reviewPendingPlan(
  object: Terraform,
  { session, revision, differences }: PlanRequest,
  unlocked: boolean,
): Promise<StoredPlan | { unusable: string } | undefined> {
  const { plan, lastPlannedRevision } = object.status ?? {};
  if (!plan?.pending) return undefined;
  if (isDriftOnly(object) || (object.spec.force && approvesAutomatically(object) && !plan.held)) return undefined;
  // A module can read any file of the artifact, so only a new plan shows whether a commit changes this one.
  const mayDiffer = differences.length > 0 && memoOf(object)?.formerDefaults === true && !plan.held;
  const compare = lastPlannedRevision !== revision || mayDiffer;
  const forApply = isApproved(object) || approvesAutomatically(object);
  const review = { planId: plan.pending, fingerprint: plan.fingerprint ?? '', compare, unlocked, forApply };
  const result = await session.take({ review });
  const { fingerprint, unusable } = required(result.verdict);
  const { holds, leftover } =
    plan.fingerprint === undefined
      ? takeOver(object, revision)
      : { holds: plan.fingerprint === fingerprint, leftover: plan.leftoverApproval };
  if (unusable || !holds) return { unusable: unusable || 'the module or its inputs have changed' };
  const summary = required(result.plan);
  const leftoverApproval = leftover === object.spec.approvePlan ? leftover : undefined;
  return { revision, summary, fingerprint, held: reasonToWait(object, summary, differences), leftoverApproval };
}

/** A plan of tofu-controller's has no fingerprint. It holds if nothing has changed since, or only its approval. */
function takeOver(object: Terraform, revision: string): { holds: boolean; leftover: string | undefined } {
  const { metadata, spec, status = {} } = object;
  const { plan = {}, lastPlannedRevision, lastPlannedGeneration = status.observedGeneration ?? 0 } = status;
  const edits = (metadata.generation ?? 0) - lastPlannedGeneration;
  const leftover = edits === 0 ? leftoverOf(object) : plan.leftoverApproval;
  const isSame = lastPlannedRevision === revision && Boolean(plan.isDestroyPlan) === Boolean(spec.destroy);
  const isUnedited = edits === 0 || (edits === 1 && isApproved(object));
  return { holds: isSame && leftover !== plan.pending && isUnedited, leftover };
}

function leftoverOf({ spec: { approvePlan } }: Terraform): string | undefined {
  return approvePlan === '' || approvePlan === 'auto' ? undefined : approvePlan;
}

async function storePlan(
  object: Terraform,
  { session, revision, differences }: PlanRequest,
  summary: PlanSummary,
): Promise<Omit<NewPlan, 'destroy' | 'drift'>> {
  const { hasChanges } = summary;
  const id = hasChanges ? nextPlanId(object, revision, randomBytes(3).toString('hex')) : planIdOf(revision);
  const held = reasonToWait(object, summary, differences);
  const keepsFiles = hasChanges && !neverApplies(object) && (held !== undefined || !approvesAutomatically(object));
  const { fingerprint } = required((await session.take({ store: { planId: id, keepsFiles } })).verdict);
  return { id, revision, summary, fingerprint, held, leftoverApproval: leftoverOf(object) };
}
