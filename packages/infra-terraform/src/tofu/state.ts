import { parseWith } from '@pentad/shared-runtime';
import { jsonEqual, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { parseExactJson } from '../api/exact-json.ts';
import type { Published, StateSummary } from '../protocol/messages.ts';

const stateSchema = z.object({
  lineage: z.string().default(''),
  serial: z.number().default(0),
  outputs: z
    .record(z.string(), z.object({ value: z.unknown(), type: z.unknown(), sensitive: z.boolean().optional() }))
    .default({}),
  resources: z
    .array(z.object({ mode: z.string(), type: z.string(), name: z.string(), instances: z.array(z.unknown()) }))
    .default([]),
});
export type State = z.output<typeof stateSchema>;

/** Reads what `state pull` prints, which is nothing when there is no state. */
export function parseState(text: string): State {
  // Warnings can come first.
  const start = text.search(/^\{/m);
  return parseWith(stateSchema, start < 0 ? {} : parseExactJson(text.slice(start)), 'the state');
}

/** A full disk leaves a file that is empty or cut short. */
export function isWholeState(text: string): boolean {
  const state = tryParseJson(text);
  return Array.isArray(valueAt(state, ['resources'])) || typeof valueAt(state, ['encrypted_data']) === 'string';
}

/** Whatever their serials. An encrypted file reads as empty, so an empty state matches none. */
export function holdsTheSame(one: State, other: State): boolean {
  return one.resources.length > 0 && jsonEqual({ ...one, serial: 0 }, { ...other, serial: 0 });
}

export function summarize({ lineage, serial, outputs, resources }: State): StateSummary {
  const managed = resources.filter(({ mode }) => mode === 'managed').flatMap(({ instances }) => instances);
  const pristine = resources.length === 0 && Object.keys(outputs).length === 0 && serial <= 1;
  return { resources: managed.length, version: `${lineage || 'none'}/${serial}`, pristine };
}

export function inventoryOf({ resources }: State): Published['inventory'] {
  const idOf = (instance: unknown): string => {
    const id = valueAt(instance, ['attributes', 'arn']) ?? valueAt(instance, ['attributes', 'id']) ?? '';
    return typeof id === 'string' ? id : JSON.stringify(id);
  };
  return resources.flatMap(({ name, type, instances }) =>
    instances.map((each) => ({ n: name, t: type, id: idOf(each) })),
  );
}

/** Half of what etcd stores for one object. */
export const MAX_INVENTORY_BYTES = 768 * 1024;

export function withinLimit(entries: Published['inventory']): Published['inventory'] {
  let size = 0;
  return entries.filter((entry) => (size += Buffer.byteLength(JSON.stringify(entry)) + 1) <= MAX_INVENTORY_BYTES);
}
