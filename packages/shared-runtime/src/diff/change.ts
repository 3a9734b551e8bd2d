import { structuredPatch } from 'diff';
import * as z from 'zod';
import type { Secret } from '../api/builtin.ts';
import { keyOf, type KubeObject } from '../api/object.ts';
import { cloneJson, isJsonObject, jsonEqual, type JsonObject } from '../base/json.ts';
import { sortedBy, sortedEntries } from '../base/order.ts';
import { formatYamlDocuments } from '../base/yaml.ts';
import type { Written } from '../client/dry-run.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** In the order in which they are shown. */
const ACTIONS = ['delete', 'refuse', 'create', 'update', 'run', 'warn', 'unknown'] as const;
const SERVER_SET = ['managedFields', 'resourceVersion', 'generation', 'uid', 'creationTimestamp'];
const MAX_DIFF_LINES = 200;
const MAX_EDITS = 2000;

export const plannedChangeSchema = z.object({
  /** `run` starts work whose own plan decides the rest. `refuse` is a stop, and `unknown` what cannot be told. */
  action: z.enum(ACTIONS),
  /** "Deployment capa-system/manager", "virtual network prod-vnet". */
  target: z.string(),
  /** The object whose controller would do it. The change of a manifest itself has none. */
  by: z.string().optional(),
  reason: z.string().optional(),
  /** Lines of a unified diff. */
  diff: z.string().optional(),
  /** It loses something, although its action is not `delete`. */
  destructive: z.boolean().optional(),
});

export type PlannedChange = z.output<typeof plannedChangeSchema>;

export function describeObject({
  kind,
  metadata,
}: Pick<KubeObject, 'kind'> & { metadata: Parameters<typeof keyOf>[0] }): string {
  return `${kind} ${keyOf(metadata)}`;
}

export function isDestructive({ action, destructive = action === 'delete' }: PlannedChange): boolean {
  return destructive;
}

export function sortChanges(changes: readonly PlannedChange[]): PlannedChange[] {
  return sortedBy(changes, (change) =>
    [isDestructive(change) ? 0 : 1, ACTIONS.indexOf(change.action), change.by, change.target].join(' '),
  );
}

/** Compares text as it is, and anything else as YAML. `undefined` if they are alike. */
export function differenceOf(before: unknown, after: unknown): string | undefined {
  const [old, wanted] = [textOf(before), textOf(after)];
  if (old === wanted) return undefined;
  const patch = structuredPatch('', '', old, wanted, '', '', { context: 2, maxEditLength: MAX_EDITS });
  if (!patch) return `(more than ${MAX_EDITS} lines differ)`;
  const lines = patch.hunks.flatMap((hunk, index) => [...(index > 0 ? ['@@'] : []), ...hunk.lines]);
  const more = lines.length > MAX_DIFF_LINES ? [`(and ${lines.length - MAX_DIFF_LINES} more lines)`] : [];
  return [...lines.slice(0, MAX_DIFF_LINES), ...more].join('\n');
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value.endsWith('\n') ? value : `${value}\n`;
  const sorted = (_: string, item: unknown): unknown =>
    isJsonObject(item) ? Object.fromEntries(sortedEntries(item)) : item;
  return formatYamlDocuments([JSON.parse(JSON.stringify(value ?? null, sorted))]);
}

/** What a write to Kubernetes comes to, if anything. Of a Secret's data it shows the keys alone. */
export function changeOf({ before, after }: Pick<Written, 'before' | 'after'>): PlannedChange | undefined {
  if (!after) return before && { action: 'delete', target: describeObject(before) };
  const target = describeObject(after);
  if (!before) return { action: 'create', target };
  const [old, wanted] = [comparable(before), comparable(after)];
  if (after.kind === 'Secret') {
    const [oldData = {}, newData = {}] = [(before as Secret).data, (after as Secret).data];
    const masked = (data: Record<string, string>, word: string): JsonObject =>
      Object.fromEntries(
        Object.keys(data).map((key) => [key, oldData[key] === newData[key] ? '***' : `*** (${word})`]),
      );
    [old.data, wanted.data] = [masked(oldData, 'before'), masked(newData, 'after')];
  }
  const diff = differenceOf(old, wanted);
  if (diff === undefined) return undefined;
  const templateOf = ({ spec }: JsonObject): unknown => isJsonObject(spec) && spec.template;
  const restarts = after.apiVersion === 'apps/v1' && !jsonEqual(templateOf(old), templateOf(wanted));
  return { action: 'update', target, reason: restarts ? 'Its Pods restart' : undefined, diff };
}

function comparable(object: KubeObject): JsonObject {
  const { status, ...rest } = cloneJson(object) as KubeObject & JsonObject;
  const { annotations: { [LAST_APPLIED]: copy, ...annotations } = {}, ...metadata } = rest.metadata;
  const kept = Object.entries(metadata).filter(([field]) => !SERVER_SET.includes(field));
  return {
    ...rest,
    metadata: { ...Object.fromEntries(kept), ...(Object.keys(annotations).length > 0 && { annotations }) },
  };
}
