import { hash } from 'node:crypto';
import type { Client, Kind, KubeObject } from '@pentad/shared-runtime';
import {
  applyMergePatch,
  cloneJson,
  isJsonObject,
  jsonEqual,
  setValueAt,
  sortedEntries,
  valueAt,
  type JsonObject,
} from '@pentad/shared-runtime/data';
import { CLUSTERCTL_LABEL, FIELD_MANAGER, RESTARTED_AT_ANNOTATION } from '../api/names.ts';
import { objectsAt, type Manifest } from '../render/manifest.ts';

export const RESTARTED_AT_PATH = ['spec', 'template', 'metadata', 'annotations', RESTARTED_AT_ANNOTATION];

const managersOf = (object: KubeObject): JsonObject[] => objectsAt(object, 'metadata.managedFields');
const isOurs = ({ manager, operation }: JsonObject): boolean => manager === FIELD_MANAGER && operation === 'Apply';

/** A short digest that does not depend on the order of keys. */
export function digestOf(value: unknown): string {
  const sorted = (_: string, item: unknown): unknown =>
    isJsonObject(item) ? Object.fromEntries(sortedEntries(item)) : item;
  return hash('sha256', JSON.stringify(value, sorted), 'base64url').slice(0, 22);
}

/**
 * Changes when anyone edits or removes a field that we applied, because the server then takes that field from us.
 * So drift shows in the metadata alone, with no dry run and no guess at the server's defaults.
 */
export function ownershipOf(live: KubeObject): string {
  return digestOf([live.metadata.uid, managersOf(live).find(isOurs)?.fieldsV1]);
}

/**
 * Takes the fields of whoever created the object with a plain write, known by the label that every installer adds.
 * While that manager shares a field, no apply of ours can remove it.
 */
export async function takeOverFields(client: Client, kind: Kind, live: KubeObject): Promise<void> {
  const isInstaller = (entry: JsonObject): boolean =>
    entry.operation === 'Update' &&
    valueAt(entry, ['fieldsV1', 'f:metadata', 'f:labels', `f:${CLUSTERCTL_LABEL}`]) !== undefined;
  const managers = managersOf(live);
  if (!managers.some(isInstaller)) return;
  const merging = managers.filter((entry) => isInstaller(entry) || isOurs(entry));
  const fieldsV1 = merging.map((entry) => entry.fieldsV1).reduce(applyMergePatch);
  const ours = { ...merging[0], manager: FIELD_MANAGER, operation: 'Apply', fieldsV1 };
  const managedFields = [ours, ...managers.filter((entry) => !merging.includes(entry))];
  const { namespace, name, resourceVersion } = live.metadata;
  await client.patch(kind, { namespace, name }, { metadata: { resourceVersion, managedFields } });
}

/** Copies from the live Pod template the differences that mean nothing, since any difference restarts the Pods. */
export function sparingPods(desired: Manifest, live: KubeObject | undefined): Manifest {
  const containersOf = (object: unknown): JsonObject[] => objectsAt(object, 'spec.template.spec.containers');
  if (containersOf(live).length === 0) return desired;
  const copy = cloneJson(desired);
  const restartedAt = valueAt(live, RESTARTED_AT_PATH);
  if (restartedAt !== undefined && valueAt(copy, RESTARTED_AT_PATH) === undefined) {
    setValueAt(copy, RESTARTED_AT_PATH, restartedAt);
  }
  for (const container of containersOf(copy)) {
    const running = containersOf(live).find(({ name }) => name === container.name);
    if (isSameArguments(container.args, running?.args)) container.args = running?.args;
  }
  return copy;
}

/** The Go operator appends the entries of a map in any order, and release 0.28.0 rewrote a bare flag in place. */
function isSameArguments(ours: unknown, theirs: unknown): boolean {
  return Array.isArray(ours) && Array.isArray(theirs) && jsonEqual(meaningOf(ours), meaningOf(theirs));
}

/** Each flag's values, in order. Up to the last argument that is no flag, order may count and is kept. */
function meaningOf(args: readonly unknown[]): unknown {
  const texts = args.map(String);
  const isFlag = (text = ''): boolean => /^--?[^-]/.test(text);
  const fixed = texts.findLastIndex((text) => !isFlag(text)) + 1;
  const byName = Map.groupBy(texts.slice(fixed), (text) => text.split('=')[0] ?? '');
  const flags = [...byName].map(([name, uses]) => {
    const values = uses.filter((text, index) => text !== name || index === uses.length - 1);
    return [name, values.map((text) => (text === name ? 'true' : text.slice(name.length + 1)))] as const;
  });
  return [texts.slice(0, fixed), Object.fromEntries(flags)];
}
