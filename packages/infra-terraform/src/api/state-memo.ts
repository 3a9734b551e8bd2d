import { annotate } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { STATE_MEMO } from './names.ts';
import type { Terraform } from './resources.ts';

const memoSchema = z.object({
  /** The lineage and the serial. */
  version: z.string(),
  resources: z.number(),
  owned: z.boolean(),
  /** The Secret that holds it, if that is in the object's namespace. */
  secret: z.string().startsWith('tfstate-').optional(),
  /** An apply has begun to make resources, and the state is not known to hold them all. */
  unfinished: z.boolean().optional(),
  /** An earlier controller built the object, and no plan has shown yet what this one's defaults change. */
  formerDefaults: z.boolean().optional(),
  /** The state was found later than the object knew, so the spec may be older than what it holds. */
  ahead: z.boolean().optional(),
});

/** What an object knows of its state. It is an annotation, because a restore drops the status. */
export type StateMemo = z.output<typeof memoSchema>;

export function memoOf({ metadata }: Terraform): StateMemo | undefined {
  return memoSchema.safeParse(tryParseJson(metadata.annotations?.[STATE_MEMO] ?? '')).data;
}

export function setMemo(object: Terraform, memo: StateMemo | undefined): void {
  annotate(object, STATE_MEMO, memo && JSON.stringify(memoSchema.parse(memo)));
}

export function updateMemo(object: Terraform, change: Partial<StateMemo>): void {
  const memo = memoOf(object);
  if (memo) setMemo(object, { ...memo, ...change });
}

/** `undefined` for a state that has never been written. */
export function lineageOf(state: { version: string } | undefined): string | undefined {
  const lineage = state?.version.slice(0, state.version.lastIndexOf('/'));
  return lineage === 'none' ? undefined : lineage;
}

export function serialOf({ version }: { version: string }): number {
  return Number(version.slice(version.lastIndexOf('/') + 1));
}

/** Whether a controller that recorded no owner has worked on the object. */
export function isBuiltBefore({ status = {} }: Terraform): boolean {
  const hasRun = Boolean(status.lastPlannedRevision ?? status.lastAppliedRevision ?? status.state);
  return hasRun && status.state?.owned === undefined;
}
