import {
  annotationsChanged,
  anyOf,
  generationChanged,
  isDeleting,
  keyOf,
  labelsChanged,
  READY,
  refOf,
  type Reconciler,
  type Requeue,
  type Run,
  type Setback,
} from '@pentad/shared-runtime';
import { isMachine } from '../api/child.ts';
import {
  ACCEPT_EMPTY_STATE,
  APPROVE_PLAN,
  BREAK_THE_GLASS,
  CONDITIONS,
  FINALIZER,
  REQUESTED_AT,
} from '../api/names.ts';
import { destroysOnDeletion } from '../api/references.ts';
import { statusOf, type Terraform } from '../api/resources.ts';
import { isBuiltBefore, setMemo } from '../api/state-memo.ts';
import { isMovable, isPausedByParent, prepareMove } from '../cluster-api/moving.ts';
import type { Notifier } from '../flux/notifier.ts';
import type { Services } from '../services.ts';
import { requireBreakGlassAllowed } from './break-glass.ts';
import { awaitHealth } from './concluding.ts';
import { converge, finishApply } from './converge.ts';
import { finalize } from './deletion.ts';
import { requireDependencies } from './dependencies.ts';
import { GAUGES } from './metrics.ts';
import { holdState } from './owning.ts';
import { asPass, POSTPONED } from './pass.ts';
import { areRetriesSpent, checkDurations, hasChanged, isRequested, timeUntilPassMs } from './schedule.ts';
import { acknowledgeRequest, forgetFailures, recordRetriesSpent, recordSetback } from './status/pass.ts';
import { watchesOf } from './watches.ts';

export function terraformReconciler(services: Services): Reconciler<Terraform> {
  const { lookups, runners, durations, health, notifier, latestStates } = services;
  /** The objects that have had a pass in this process. */
  const passed = new Set<string>();
  return {
    for: lookups.objects,
    when: anyOf(generationChanged, annotationsChanged, labelsChanged),
    watches: [...watchesOf(lookups), health.watch, services.waits.watch],
    concurrency: services.concurrency,
    // A busy repository's pull requests must not delay an apply.
    secondPool: { concurrency: services.planConcurrency, takes: ({ spec }) => spec.planOnly === true },
    paused: reasonToPause,
    whilePaused: (run) => stayPaused(run, services),
    // A pass has more to say about its success than `Ready`, and may answer an older generation.
    status: { owned: CONDITIONS, observedGeneration: false, readyOnSuccess: false, events: 'setbacks' },
    ownership: { builtBefore: isBuiltBefore, forget: forgetOriginal, movable: true, moves: isMovable },
    annotations: [ACCEPT_EMPTY_STATE, APPROVE_PLAN, BREAK_THE_GLASS, REQUESTED_AT],
    gauges: GAUGES,
    finalizer: {
      name: FINALIZER,
      destroys: destroysOnDeletion,
      cleanup: asPass(durations, (run) => finalize(run, services)),
    },
    reconcile: asPass(durations, (run) => convergeWhenDue(run, passed, services)),
    summarize: (run, setback) => reportSetback(run, setback, notifier),
    onEvent: (object, report) => notifier.notify(object, report),
    forget(key) {
      passed.delete(key);
      for (const each of [latestStates, durations, runners]) each.forget(key);
      health.cancel(refOf(key));
    },
  };
}

async function convergeWhenDue(
  run: Run<Terraform>,
  passed: Set<string>,
  services: Services,
): Promise<Requeue | undefined> {
  const { object } = run;
  const { lookups, health } = services;
  const { applying, observedGeneration } = statusOf(object);
  const key = keyOf(object.metadata);
  if (object.metadata.generation !== observedGeneration && !applying) forgetFailures(object);
  checkDurations(object.spec);
  if (applying) return finishApply(run, applying, services);

  await holdState(run, lookups);
  lookups.checkReferences(object);
  const artifact = lookups.artifactForPass(object);
  const observed = await lookups.observe(object, artifact, run.client);
  if (hasChanged(object, observed)) forgetFailures(object);
  const round = health.roundOf(object.metadata);
  if (round && !hasChanged(object, observed) && !isRequested(object)) return awaitHealth(run, round, health);
  health.cancel(object.metadata);
  if (areRetriesSpent(object)) {
    recordRetriesSpent(run);
    return undefined;
  }
  const waitMs = object.spec.force && !passed.has(key) ? 0 : timeUntilPassMs(object, observed, run.clock.date());
  if (waitMs !== 0) return waitMs === undefined ? undefined : { requeueAfterMs: waitMs };

  requireBreakGlassAllowed(object, services.allowsBreakingGlass);
  // A machine depends on its cluster only for the order of deletion. A plan that waits there must not stop a repair.
  if (!isMachine(object)) requireDependencies(object, observed.revision, lookups);
  if (services.runners.postpones(object)) return POSTPONED;
  passed.add(key);
  return converge(run, { artifact, observed }, services);
}

function reasonToPause(object: Terraform): string | undefined {
  if (object.spec.suspend) return 'spec.suspend is set';
  return isPausedByParent(object) ? 'Its Cluster, or its parent, is paused' : undefined;
}

async function stayPaused(run: Run<Terraform>, { health, claims, lookups }: Services): Promise<void> {
  const { object } = run;
  health.cancel(object.metadata);
  if (!isDeleting(object)) await run.addFinalizer();
  acknowledgeRequest(object);
  if (object.status?.applying) return;
  if (isPausedByParent(object)) await prepareMove(object, run.client, claims);
  await holdState(run, lookups);
}

function reportSetback(run: Run<Terraform>, setback: Setback | undefined, notifier: Notifier): void {
  if (!setback) return;
  const { severity, reason, message } = setback;
  recordSetback(run, setback);
  if (!run.conditions.changed(READY)) return;
  notifier.notify(run.object, { type: severity === 'Info' ? 'Normal' : 'Warning', reason, message });
}

function forgetOriginal(copy: Terraform): void {
  setMemo(copy, undefined);
  copy.status = { observedGeneration: -1 };
}
