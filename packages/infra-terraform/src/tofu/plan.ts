import { parseWith } from '@pentad/shared-runtime';
import { sha256, valueAt } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { parseExactJson } from '../api/exact-json.ts';
import { bodyOf } from './output.ts';

/** What a plan does, with none of its values. */
export interface PlanChanges {
  add: number;
  change: number;
  destroy: number;
  /** The addresses that it destroys or replaces. */
  destroyed: string[];
  outline: string;
}

export const NO_CHANGES: PlanChanges = { add: 0, change: 0, destroy: 0, destroyed: [], outline: '' };

const actionsSchema = z.object({ actions: z.array(z.string()) });
const resourceSchema = z.object({
  address: z.string(),
  previous_address: z.string().optional(),
  change: actionsSchema.extend({ importing: z.unknown().optional() }),
});
const planSchema = z.object({
  resource_changes: z.array(resourceSchema).default([]),
  output_changes: z.record(z.string(), actionsSchema).default({}),
});

const WORDS = new Map([
  ['create', 'will be created'],
  ['update', 'will be updated in-place'],
  ['delete', 'will be destroyed'],
  ['forget', 'will be removed from the state'],
  ['read', 'will be read during apply'],
]);
const SIGNS = new Map(Object.entries({ create: '+', update: '~', delete: '-' }));

/** Reads what `show -json` prints. */
export function changesInJson(json: unknown): PlanChanges {
  const plan = parseWith(planSchema, json, 'the plan');
  const addresses = (action: string): string[] =>
    plan.resource_changes.filter(({ change }) => change.actions.includes(action)).map(({ address }) => address);
  const destroyed = addresses('delete');
  const counts = { add: addresses('create').length, change: addresses('update').length, destroy: destroyed.length };
  const resources = plan.resource_changes.flatMap((resource) => {
    const words = wordsFor(resource);
    return words === undefined ? [] : [`  # ${resource.address} ${words}`];
  });
  const outputs = Object.entries(plan.output_changes).flatMap(([name, { actions }]) => {
    const sign = SIGNS.get(actions.join());
    return sign === undefined ? [] : [`  ${sign} ${name}`];
  });
  const lines = [
    ...resources,
    ...(resources.length > 0 ? [`Plan: ${describeCounts(counts)}.`] : []),
    ...(outputs.length > 0 ? ['Changes to Outputs:', ...outputs] : []),
  ];
  return { ...counts, destroyed, outline: lines.join('\n') };
}

function wordsFor({ previous_address: former, change }: z.output<typeof resourceSchema>): string | undefined {
  if (change.actions.length > 1) return 'must be replaced';
  const withoutAction = change.importing ? 'will be imported' : former && `has moved from ${former}`;
  return WORDS.get(change.actions.join()) ?? withoutAction;
}

export function describeCounts({ add, change, destroy }: Pick<PlanChanges, 'add' | 'change' | 'destroy'>): string {
  return `${add} to add, ${change} to change, ${destroy} to destroy`;
}

/** Equal for two plans that make the same changes, values included. */
export function effectOf(json: string): string {
  const plan = parseExactJson(json);
  return sha256(JSON.stringify([valueAt(plan, ['resource_changes']), valueAt(plan, ['output_changes'])]));
}

/** An instance's key is in quotes, and can hold any words. */
const DESTROYED =
  /^ {2}# ((?:"(?:[^"\\]|\\.)*"|[^"])+?)(?: \(deposed object \w+\)| is tainted, so)?(?: it)? (?:will|must) be (?:destroyed|replaced)/;

/** For a backend that makes no plan file, where the text is all that there is. */
export function changesInText(text: string): PlanChanges {
  const body = bodyOf(text);
  const totals = body.find((line) => line.startsWith('Plan: ')) ?? '';
  const count = (verb: string): number => Number(new RegExp(`(\\d+) to ${verb}`).exec(totals)?.[1] ?? 0);
  const named = body.flatMap((line) => DESTROYED.exec(line)?.[1] ?? []);
  // The guard counts addresses, so each that the text does not name still counts.
  const unnamed = Array.from({ length: count('destroy') - named.length }, () => '(unnamed)');
  const firstOutput = body.indexOf('Changes to Outputs:');
  const outline = body.flatMap((line, index) => {
    // Terraform indents a resource that leaves the state by one space, and omits it from the totals.
    if (/^( {1,2}# |\S)/.test(line)) return [line];
    return (firstOutput >= 0 && index > firstOutput ? /^ {2}[-+~] \S+/.exec(line) : undefined) ?? [];
  });
  const counts = { add: count('add'), change: count('change'), destroy: count('destroy') };
  return { ...counts, destroyed: [...named, ...unnamed], outline: outline.join('\n') };
}

const CREATED = /^ {2}# .+ will be created$/;
const NEW_OUTPUT = /^(Changes to Outputs:| {2}\+ [\w-]+)$/;

/**
 * Reads a plan that only creates from its text, which spares `show -json` and another start of every provider.
 * `undefined` for any other plan, and for any text that is not exactly as expected.
 */
export function creationsInText(text: string): PlanChanges | undefined {
  const changes = changesInText(text);
  const { add, outline } = changes;
  const totals = `Plan: ${describeCounts({ add, change: 0, destroy: 0 })}.`;
  // A resource's ID can put any lines before the plan, but cannot remove the true totals.
  const allTotals = text.split('\n').filter((line) => line.startsWith('Plan: '));
  const lines = outline.split('\n');
  const onlyCreates =
    add > 0 &&
    allTotals.length === 1 &&
    lines.slice(0, add).every((line) => CREATED.test(line)) &&
    lines[add] === totals &&
    lines.slice(add + 1).every((line) => NEW_OUTPUT.test(line));
  return onlyCreates ? changes : undefined;
}
