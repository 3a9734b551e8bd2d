import {
  Failure,
  legacyConditions,
  READY,
  ReconcileError,
  truncate,
  Waiting,
  type ConditionList,
  type ConditionReport,
  type Run,
} from '@pentad/shared-runtime';
import type { State } from './memory.ts';
import type { Tracked } from './operations.ts';
import type { Progress } from './pass.ts';
import { describe, type Wanted } from './resource.ts';

type Entry = readonly [Wanted, State];
type Summary = Pick<ConditionReport, 'reason' | 'severity'> & { message: string };

const WORDS = {
  build: { going: 'Creating', failed: 'Failed', verb: 'set up' },
  remove: { going: 'Deleting', failed: 'DeletionFailed', verb: 'delete' },
};
export type Direction = keyof typeof WORDS;

const MAX_LISTED = 8;

/** For messages, which must not grow with the spec. */
export function listed(items: readonly string[], separator = ', '): string {
  const more = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(separator) + (more > 0 ? `${separator}and ${more} more` : '');
}

function summarise(entries: readonly Entry[], direction: Direction): Summary | undefined {
  const { going, failed, verb } = WORDS[direction];
  const open = entries.filter(([, { is }]) => is !== 'done');
  if (open.length === 0) return undefined;
  const failures = open.flatMap(([wanted, state]) => (state.is === 'failed' ? [{ wanted, ...state }] : []));
  const [first] = failures;
  if (first) {
    const more = failures.length > 1 ? ` (and ${failures.length - 1} more)` : '';
    const reason = first.error instanceof ReconcileError ? first.error.reason : failed;
    const message = `Cannot ${verb} the ${describe(first.wanted)}${more}: ${first.why}`;
    return { reason, severity: 'Error', message };
  }
  const active = open.filter(([, { is }]) => is !== 'blocked');
  const names = (active.length > 0 ? active : open).map(
    ([wanted, state]) =>
      describe(wanted) +
      ('why' in state && state.why ? ` (${state.is === 'running' ? 'again, after: ' : ''}${state.why})` : ''),
  );
  return { reason: going, message: `${active.length > 0 ? going : `Waiting to ${verb}`} ${listed(names)}` };
}

/** A read that has to wait says nothing against what was ready before. */
function isOnlyDelayed(entries: readonly Entry[]): boolean {
  return entries.every(([, { is }]) => is !== 'running' && is !== 'failed');
}

/** Sets the condition of each step of the plan. */
export function showSteps({ conditions }: Run<Tracked>, progress: Progress, direction: Direction): void {
  for (const [type, entries] of Map.groupBy(progress, ([wanted]) => wanted.type.condition)) {
    const summary = summarise(entries, direction);
    if (!summary && direction === 'build') conditions.setTrue(type);
    else if (!summary) conditions.set({ type, status: 'False', reason: 'Deleted' });
    else if (direction === 'remove' || !conditions.isTrue(type) || !isOnlyDelayed(entries)) {
      conditions.set({ type, status: 'False', ...summary });
    }
  }
}

/** Throws the wait or the failure that the pass ended in, unless everything is done. */
export function requireDone(run: Run<Tracked>, progress: Progress, direction: Direction): void {
  const entries = [...progress];
  const summary = summarise(entries, direction);
  if (!summary) return;
  const next = Math.min(...entries.map(([, state]) => ('until' in state ? state.until : Infinity)));
  // A timer may fire a fraction early, which would cost a pass that finds nothing due.
  const retryAfterMs = Math.max(0, Math.ceil(next - run.clock.now())) + 1;
  const staysReady = direction === 'build' && run.conditions.isTrue(READY) && isOnlyDelayed(entries);
  const { reason, message, severity } = summary;
  if (severity === 'Error') throw new Failure(reason, message, { retryAfterMs });
  throw new Waiting(reason, message, { retryAfterMs, conditions: staysReady ? [] : undefined });
}

const NEEDS_ATTENTION = 'NeedsAttention';

/** Shows what a person should look at. It stays `Ready`, since Cluster API would replace or hold up what is not. */
export function showNotes({ conditions }: Run<Tracked>, notes: readonly string[]): void {
  if (notes.length === 0) return;
  conditions.set({
    type: READY,
    status: 'True',
    reason: NEEDS_ATTENTION,
    message: listed(notes, '. '),
    severity: 'Warning',
  });
}

export function needsAttention({ status }: { status?: { conditions?: { reason?: string }[] } }): boolean {
  return status?.conditions?.some(({ reason }) => reason === NEEDS_ATTENTION) ?? false;
}

const legacy = legacyConditions();

/** The Go provider's shape, in which a condition that is True says nothing more, but for the notes. */
export const CONDITION_LIST: ConditionList = {
  ...legacy,
  render(report, generation) {
    const { type, status, reason, message = '' } = report;
    if (reason !== NEEDS_ATTENTION) return legacy.render(report, generation);
    return { type, status, reason, message: truncate(message, 10_240) };
  },
};

/** Sets the flags of both of Cluster API's contracts. */
export function markProvisioned(object: Tracked): void {
  object.status = { ...object.status, ready: true, initialization: { provisioned: true } };
}
