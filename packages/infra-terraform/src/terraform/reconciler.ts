import {
  annotationsChanged,
  anyOf,
  changed,
  generationChanged,
  isDeleting,
  keyOf,
  labelsChanged,
  type Reconciler,
  type Requeue,
  type Run,
} from '@pentad/shared-runtime';
import { CONDITIONS, FINALIZER, STALLED } from '../api/names.ts';
import type { Applying } from '../api/status.ts';
import type { Terraform } from '../api/terraform.ts';
import type { Artifact } from '../flux/sources.ts';
import { apply, reattach, resume } from './applying.ts';
import { conclude } from './concluding.ts';
import { finalize } from './deletion.ts';
import { requireDependencies, syncDependantFinalizers } from './dependencies.ts';
import type { Lookups } from './lookups.ts';
import type { PassDurations } from './metrics.ts';
import { Pass, type Services } from './pass.ts';
import { isApproved } from './plan-id.ts';
import { isDriftCheck, plan, reviewPendingPlan } from './planning.ts';
import { prepare, requireLeaveToBreakGlass } from './preparing.ts';
import { acknowledgeRequest, giveUp, reported } from './reporting.ts';
import { areRetriesSpent, checkDurations, hasChanged, timeUntilPassMs, type Observed } from './schedule.ts';
import { Steps } from './steps.ts';
import { dependantWatch, watchesOf } from './watches.ts';

export function terraformReconciler(
  services: Services,
  { concurrency, durations }: { concurrency: number; durations: PassDurations },
): Reconciler<Terraform> {
  /** The objects that have had a pass in this process. */
  const passed = new Set<string>();
  const asPass = (work: (pass: Pass) => Promise<Requeue | undefined>) => (run: Run<Terraform>) => {
    const pass = new Pass(run, services);
    return durations.time(run.object, () => reported(pass, () => work(pass)));
  };
  return {
    for: services.lookups.objects,
    when: anyOf(generationChanged, annotationsChanged, labelsChanged),
    watches: watchesOf(services.lookups),
    concurrency,
    status: { owned: CONDITIONS, observedGeneration: false, readyOnSuccess: false, events: false },
    paused: ({ spec }) => (spec.suspend ? 'spec.suspend is set' : undefined),
    async whilePaused(run) {
      if (!isDeleting(run.object)) await run.addFinalizer();
      acknowledgeRequest(new Pass(run, services));
    },
    finalizer: { name: FINALIZER, cleanup: asPass(finalize) },
    reconcile: asPass((pass) => reconcile(pass, passed)),
    forget(key) {
      passed.delete(key);
      durations.forget(key);
      services.runners.forget(key);
    },
  };
}

/** Apart from the passes, so that neither a long apply nor `suspend` keeps an object from being protected. */
export function dependantsReconciler(lookups: Lookups): Reconciler<Terraform> {
  return {
    name: 'terraform-dependants',
    for: lookups.objects,
    when: changed(({ metadata, spec }) => [metadata.finalizers, metadata.labels, spec.dependsOn]),
    watches: [dependantWatch(lookups)],
    reconcile: ({ object }) => syncDependantFinalizers(object, lookups),
  };
}

async function reconcile(pass: Pass, passed: Set<string>): Promise<Requeue | undefined> {
  const { object, status, run } = pass;
  const { lookups } = pass.services;
  const key = keyOf(object.metadata);
  if (object.metadata.generation !== status.observedGeneration && !status.applying)
    delete status.reconciliationFailures;
  checkDurations(object.spec);
  if (status.applying) return finishApply(pass, status.applying);
  lookups.checkReferences(object);
  const artifact = lookups.artifactOf(object);
  const observed = await lookups.observe(object, artifact, run.client);

  if (hasChanged(object, observed)) delete status.reconciliationFailures;
  if (areRetriesSpent(object)) {
    giveUp(pass);
    return undefined;
  }
  const waitMs = object.spec.force && !passed.has(key) ? 0 : timeUntilPassMs(object, observed, run.clock.date());
  if (waitMs !== 0) return waitMs === undefined ? undefined : { requeueAfterMs: waitMs };
  requireLeaveToBreakGlass(pass);
  requireDependencies(object, artifact.revision, lookups);
  passed.add(key);
  return converge(pass, artifact, observed);
}

async function converge(pass: Pass, artifact: Artifact, observed: Observed): Promise<Requeue | undefined> {
  const { object, status, run } = pass;
  const { revision } = artifact;
  const drift = isDriftCheck(pass, observed);
  // Anything else leaves `Ready` as it is: dependants need not stall on a routine check, and a failure stays readable.
  const showsProgress = hasChanged(object, observed);
  Object.assign(status, {
    lastAttemptedRevision: revision,
    observedInputs: observed.inputs,
    observedOutputs: observed.outputs,
  });
  delete status.nextRetryAt;
  run.conditions.remove(STALLED);
  if (showsProgress) await pass.progress('Reconciliation in progress');

  await using steps = new Steps(pass, await pass.services.runners.acquire(run, revision));
  await prepare(pass, steps, artifact);
  const planned = (await reviewPendingPlan(pass, steps, revision)) ?? (await plan(pass, steps, { revision, drift }));
  const mayApply = isApproved(object) && !pass.isOvertaken();
  return await conclude(pass, steps, mayApply ? await apply(pass, steps, revision) : planned);
}

async function finishApply(pass: Pass, applying: Applying): Promise<Requeue> {
  await using steps = await reattach(pass, applying);
  const applied = await resume(pass, steps, applying);
  delete pass.status.nextRetryAt;
  if (applied) await conclude(pass, steps, applied);
  // For whatever has changed in the meantime.
  return { requeueAfterMs: 0 };
}
