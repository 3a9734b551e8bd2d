import { timestamp } from '@pentad/shared-runtime/time';
import type { RunRecord } from '../api/workspace.ts';

export interface Timing {
  pollMs: number;
  retryMs: number;
}

// In poll intervals.
const SLOWEST_POLL = 15;
export const POLLS_FOR_A_PERSON = 30;
/** How long the service gets to process an upload or a state. */
export const POLLS_FOR_PROCESSING = 600;

const TIMES = ['configurationUploadedAt', 'runStartedAt', 'awaitingApprovalSince', 'runFinishedAt'] as const;

/** The record's times that lie in the future, moved to now. A clock that was ahead must not stretch a wait. */
export function withoutFutureTimes(record: RunRecord, now: Date): RunRecord {
  const ahead = TIMES.filter((field) => Date.parse(record[field] ?? '') > now.getTime());
  return Object.fromEntries(ahead.map((field) => [field, timestamp(now)]));
}

/** A time that is missing counts as long ago. */
export function ageMs(time: string | undefined, now: Date): number {
  return time === undefined ? Infinity : now.getTime() - Date.parse(time);
}

/** The time to the next look at something of this age: a tenth of the age, within bounds. */
export function easedPollMs(age: number, { pollMs }: Timing, quickestMs = pollMs): number {
  return Math.min(Math.max(age / 10, quickestMs), SLOWEST_POLL * pollMs);
}
