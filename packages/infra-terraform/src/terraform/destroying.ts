import {
  hasAnnotation,
  hasFinalizer,
  isNamespaceTerminating,
  requireUnprotected,
  Stalled,
  Waiting,
  type Client,
  type Requeue,
  type Run,
} from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { isChild, isMachine, PARENT_DELETED, parentKindOf } from '../api/child.ts';
import { APPROVE_PLAN, REASON } from '../api/names.ts';
import { statusOf, type Terraform } from '../api/resources.ts';
import { memoOf } from '../api/state-memo.ts';
import type { Artifact } from '../flux/sources.ts';
import { approveCommand } from '../plans/status.ts';
import type { PlanSummary } from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import { objectsAt } from '../storage/document.ts';
import { moduleLocation } from '../storage/locations.ts';
import { apply } from './applying.ts';
import { requireBreakGlassAllowed } from './break-glass.ts';
import { deleteEmptyState, deleteUnusedState } from './empty-state.ts';
import type { Lookups } from './lookups.ts';
import { backUpState } from './owning.ts';
import { POSTPONED } from './pass.ts';
import { askWebhooks, runPlan } from './planning.ts';
import { prepare } from './preparing.ts';
import { openSession } from './runner-session.ts';
import { checkDurations } from './schedule.ts';
import { awaitStateSecret } from './state-presence.ts';
import { showStage, STAGE, warn } from './status/messages.ts';
import { recordDestroyPlan } from './status/plan.ts';

const SOON: Requeue = { requeueAfterMs: 1000 };

/** The part of a deletion that `destroyResourcesOnDeletion` asks for. Returns nothing once that is over. */
export async function destroyIfOwned(run: Run<Terraform>, services: Services): Promise<Requeue | undefined> {
  const { object, client, ownership } = run;
  const memo = memoOf(object);
  if (object.spec.planOnly) return leave(run, 'Destroyed nothing: this object is in the plan only mode');
  if (!ownership.confirmed || (memo?.owned === false && !ownership.adopting)) return leave(run);
  if (isChild(object) && (await deleteEmptyState(run))) return undefined;
  const mayOwn = memo ?? (ownership.inherited || ownership.adopting || (await services.claims.of(object)).length > 0);
  if (!mayOwn && (await deleteUnusedState(run, services.lookups))) return undefined;
  if (!mayOwn) return leave(run, 'Destroyed nothing: this object never got as far as reading its state');
  if (await isNamespaceTerminating(client, object)) {
    if (memo?.resources === 0 && !memo.unfinished) return undefined;
    throw namespaceEnds(object, await backUpState(object, services));
  }
  // Until a foreground deletion has done, the garbage collector removes each Pod that the object owns.
  return hasFinalizer(object, 'foregroundDeletion') ? SOON : destroy(run, services);
}

function leave(
  run: Run<Terraform>,
  message = run.ownership.leftBehind('the state and its resources').message,
): Requeue | undefined {
  warn(run, REASON.leftBehind, message);
  return undefined;
}

/** A runner elsewhere would run the tenant's code with rights that the tenant does not have. */
function namespaceEnds({ metadata: { namespace = '', name } }: Terraform, [copy]: string[]): Waiting {
  const letGo = `kubectl patch terraform ${name} -n ${namespace} --type=merge -p '{"spec":{"destroyResourcesOnDeletion":false}}'`;
  return new Waiting(
    REASON.namespaceTerminating,
    `The namespace ${namespace} is being deleted, so no runner can start and the resources are not destroyed. ` +
      `Their state is ${copy ? `safe in the Secret ${copy}` : 'in its backend'}. Let the namespace go with \`${letGo}\`. ` +
      'To destroy them, then make the namespace and this object again, which gets its state back, and delete the object first',
    { severity: 'Warning' },
  );
}

async function destroy(run: Run<Terraform>, services: Services): Promise<Requeue | undefined> {
  const { object } = run;
  const { lookups, edits } = services;
  const status = statusOf(object);
  checkDurations(object.spec);
  lookups.checkReferences(object);
  requireBreakGlassAllowed(object, services.allowsBreakingGlass);
  if (services.runners.postpones(object)) return POSTPONED;
  const artifact = await artifactOrCopy(object, run.client, lookups);
  const revision = artifact?.revision ?? status.lastAppliedRevision ?? status.lastAttemptedRevision ?? '';
  const hasStateSecret = await awaitStateSecret(run, services);
  status.lastAttemptedRevision = revision;
  await showStage(run, STAGE.deleting);

  await using session = await openSession(run, revision, services);
  const { standing } = await prepare(run, { session, artifact, hasStateSecret }, services);
  if (standing.type !== 'owned') return leave(run);
  if (memoOf(object)?.unfinished) {
    const message = 'An apply was cut short, and the destroy does not reach what that made and the state lacks';
    warn(run, REASON.leftBehind, message);
  }
  const summary = await runPlan(run, session, { destroy: true, drift: false });
  const approval = approvalOfDestroy(object, summary);
  if (summary.hasChanges) {
    await askWebhooks(run, session, services);
    if (edits.isOvertaken(object)) return SOON;
    requireUnprotected(edits.latest(object), 'destroy its resources');
    recordDestroyPlan(object, summary);
    await apply(run, { session, revision, approval }, services);
  }
  requireNothingLeft(object);
  await run.flush();
  if (object.spec.tfstate?.deleteAfterDestroy) await session.take({ deleteState: {} });
  return undefined;
}

/** `undefined` for the module that was kept, which serves a machine always, and others once the source has gone. */
async function artifactOrCopy(object: Terraform, client: Client, lookups: Lookups): Promise<Artifact | undefined> {
  const isKept = async (): Promise<boolean> => (await objectsAt(client, moduleLocation(object))).length > 0;
  if (isMachine(object) && (await isKept())) return undefined;
  try {
    return lookups.artifactOf(object);
  } catch (error) {
    if (!(await isKept())) throw error;
    return undefined;
  }
}

/** Nobody reviews a deletion's plan, so the limits of automatic approval cover it. */
function approvalOfDestroy(object: Terraform, summary: PlanSummary): 'deletion' | 'annotation' {
  const doubt = [summary.pastLimits, ...doubtsOfChild(object, summary)].filter(Boolean).join('; ');
  if (!doubt) return 'deletion';
  const id = `destroy-${sha256(`${object.metadata.uid} ${summary.outline}`).slice(0, 10)}`;
  if (object.metadata.annotations?.[APPROVE_PLAN] === id) return 'annotation';
  const message = `The destroy waits for a person, because ${doubt}. Approve it with ${approveCommand(object, id)}`;
  throw new Waiting(REASON.approvalNeeded, message, { severity: 'Warning' });
}

/** Cluster API deletes machines with nobody watching, and drains their nodes first. */
function doubtsOfChild(object: Terraform, { hasChanges }: PlanSummary): string[] {
  if (!isChild(object)) return [];
  const isAlone = hasChanges && !hasAnnotation(object, PARENT_DELETED);
  return [
    ...(isAlone ? [`its ${parentKindOf(object) ?? ''} is not being deleted`] : []),
    ...(memoOf(object)?.unfinished
      ? ['an apply was cut short, and may have made resources that the state lacks: delete those first']
      : []),
  ];
}

function requireNothingLeft({ spec, status }: Terraform): void {
  const resources = status?.state?.resources ?? 0;
  if (resources === 0) return;
  const remedy = spec.targets?.length ? 'remove spec.targets to destroy them, or ' : '';
  throw new Stalled(
    REASON.resourcesRemain,
    `The destroy has left ${resources} resource(s) in the state: ${remedy}set destroyResourcesOnDeletion to false to keep them`,
  );
}
