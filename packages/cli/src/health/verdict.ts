import {
  DELETING,
  findCondition,
  isDeleting,
  PAUSED,
  READY,
  type Condition,
  type KubeObject,
} from '@pentad/shared-runtime';
import { PAUSED_ANNOTATION } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { Found } from '../cluster/session.ts';

export interface Verdict {
  state: 'Deleting' | 'Paused' | 'NeedsApproval' | 'NotReady' | 'Degraded';
  reason: string;
  message: string;
  since?: string;
}

const conditionsSchema = z
  .array(
    z.object({
      type: z.string(),
      status: z.string(),
      reason: z.string().optional(),
      message: z.string().optional(),
      lastTransitionTime: z.string().optional(),
    }),
  )
  .catch([]);
const SETTLED_PHASES = ['Provisioned', 'Running'];

export function conditionsOf(object: KubeObject): Condition[] {
  return conditionsSchema.parse(valueAt(object, ['status', 'conditions']));
}

/** The ID of the plan that waits for a person, if one does. */
export function waitingPlanOf({ kind: { guide }, object }: Found): string | undefined {
  const { plan, reasons, unless } = guide?.approval ?? {};
  if (!plan || !reasons?.includes(findCondition(conditionsOf(object), READY)?.reason ?? '')) return undefined;
  if (unless && valueAt(object, unless.split('.')) === true) return undefined;
  const id = valueAt(object, plan.split('.'));
  return typeof id === 'string' && id !== '' ? id : undefined;
}

/** What is wrong with an object, if anything. `watched` are further conditions that must not be False. */
export function verdictOn(found: Found, watched: readonly string[]): Verdict | undefined {
  const { kind, object } = found;
  const conditions = conditionsOf(object);
  const summary = findCondition(conditions, READY) ?? findCondition(conditions, 'Available');
  const trouble = summary?.status === 'True' ? undefined : summary;
  const pause = pauseOf(object, conditions);
  if (summary && waitingPlanOf(found) && !pause) return { state: 'NeedsApproval', ...wordsOf(summary) };
  if (isDeleting(object)) {
    const said = pause ?? [trouble, findCondition(conditions, DELETING)].find((each) => each?.message);
    const held = {
      reason: 'WaitingForFinalizers',
      message: `Held by ${object.metadata.finalizers?.join(', ') ?? 'nothing'}`,
    };
    return { state: 'Deleting', ...(said ? wordsOf(said) : held), since: object.metadata.deletionTimestamp };
  }
  if (pause) return { state: 'Paused', ...wordsOf(pause) };
  if (trouble) return { state: 'NotReady', ...wordsOf(trouble) };
  const other = conditions.find(({ type, status }) => watched.includes(type) && status === 'False');
  if (other) return { state: 'Degraded', ...wordsOf(other) };
  if (summary) return undefined;

  const since = object.metadata.creationTimestamp;
  if (kind.guide?.reportsReady && conditions.length === 0) {
    const message = `No controller has reported on it: check that ${kind.guide.provider} is running`;
    return { state: 'NotReady', reason: 'NotReconciled', message, since };
  }
  const phase = valueAt(object, ['status', 'phase']);
  if (!kind.isReported || typeof phase !== 'string' || SETTLED_PHASES.includes(phase)) return undefined;
  return { state: 'NotReady', reason: phase, message: '', since };
}

function pauseOf(object: KubeObject, conditions: readonly Condition[]): Omit<Condition, 'type' | 'status'> | undefined {
  const shown = findCondition(conditions, PAUSED);
  if (shown?.status === 'True' && shown.message) return shown;
  const field = ['paused', 'suspend'].find((name) => valueAt(object, ['spec', name]) === true);
  if (field) return { reason: PAUSED, message: `spec.${field} is set` };
  const isAnnotated = object.metadata.annotations?.[PAUSED_ANNOTATION] !== undefined;
  if (isAnnotated) return { reason: PAUSED, message: `The annotation ${PAUSED_ANNOTATION} is set` };
  return shown?.status === 'True' ? shown : undefined;
}

function wordsOf({ reason = '', message = '', lastTransitionTime: since }: Partial<Condition>): Omit<Verdict, 'state'> {
  return { reason, message, since };
}
