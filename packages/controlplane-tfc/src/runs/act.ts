import { isProtected, Waiting, type Failure } from '@pentad/shared-runtime';
import type { TfeRun } from '../tfe/models.ts';
import { reviewPlan } from './guard.ts';
import type { Action } from './next-action.ts';
import { beforeWriting, linkTo, remember, type Session } from './session.ts';
import { badEnding, waitingFor } from './waits.ts';

/** Carries out an action on a run that exists, and returns what the object then waits for. */
export async function tend(
  session: Session,
  action: Exclude<Action, { type: 'start' | 'rest' }>,
): Promise<Waiting | Failure> {
  switch (action.type) {
    case 'follow':
      return waitingFor(session, action.run);
    case 'confirm':
      return approve(session, action.run, 'Approved in Kubernetes');
    case 'review':
      return review(session, action);
    case 'discard':
      return discard(session, action.run);
    case 'backOff':
      return badEnding(session, action.retryInMs);
  }
}

async function review(session: Session, action: { run: TfeRun; confirm: boolean }): Promise<Waiting | Failure> {
  const { run: current, confirm } = action;
  const hold = await reviewPlan(session, current);
  if (hold && isProtected(session.object)) {
    // A plan that is left waiting could be approved in the service, where nothing knows of the protection.
    await beforeWriting(session, 'discard a run');
    remember(session, { refusedPlan: hold });
    await session.run.flush();
    await session.tfe.decide(current.id, 'discard', 'The object is protected in Kubernetes');
    return badEnding(session, session.services.timing.pollMs);
  }
  if (hold || !confirm) return waitingFor(session, current, hold);
  return approve(session, current, 'Within the limits of spec.autoApprove');
}

async function approve(session: Session, current: TfeRun, comment: string): Promise<Waiting> {
  await beforeWriting(session, 'approve a plan');
  await session.tfe.decide(current.id, 'apply', comment);
  remember(session, { awaitingApprovalSince: undefined });
  return waitingFor(session, { ...current, isConfirmable: false });
}

async function discard(session: Session, current: TfeRun): Promise<Waiting> {
  await beforeWriting(session, 'discard a run');
  // Or else, should the spec change back, our discard would pass for a person's refusal.
  remember(session, { inputsHash: 'superseded' });
  await session.run.flush();
  await session.tfe.decide(current.id, 'discard', 'Superseded by a change in Kubernetes');
  const message = `Discarding the superseded run at ${linkTo(session, current.id)}`;
  return new Waiting('RunInProgress', message, { retryAfterMs: session.services.timing.pollMs / 4 });
}

/** Withdraws a run that lost the race for a workspace, before its turn comes. */
export async function withdraw({ run, tfe }: Session, stray: TfeRun | undefined): Promise<void> {
  if (stray && run.ownership.confirmed && !run.announce)
    await tfe.decide(stray.id, 'discard', 'The workspace belongs to another object');
}
