import { groupOf } from '@pentad/shared-runtime';
import { isJsonObject, isList, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import type { Found } from '../cluster/session.ts';

export interface Reference {
  /** Absent where a reference names the kind alone, as Flux's do. */
  group?: string;
  kind: string;
  namespace?: string;
  name: string;
}

const MAX_DEPTH = 6;

/** What the spec points to: each `…Ref` with a kind and a name, and what the kind's guide declares. */
export function referencesOf({ kind, object }: Found): Reference[] {
  const declared = (kind.guide?.references ?? []).flatMap(({ path, ...type }) =>
    valuesAt(object, path.split('.')).map((value) => ({ ...value, apiGroup: type.group, kind: type.kind })),
  );
  return [...typedIn(valueAt(object, ['spec']), MAX_DEPTH), ...declared].flatMap((value: JsonObject) => {
    const [name, type, namespace, apiGroup, apiVersion] = ['name', 'kind', 'namespace', 'apiGroup', 'apiVersion'].map(
      (field) => (typeof value[field] === 'string' ? value[field] : undefined),
    );
    if (!name || !type || value.optional === true) return [];
    const group = apiGroup ?? (apiVersion === undefined ? undefined : groupOf(apiVersion));
    return [{ group, kind: type, namespace: namespace || object.metadata.namespace, name }];
  });
}

/** A Machine's `status.nodeRef` lies in another cluster, so only the spec is searched. */
function typedIn(value: unknown, depth: number): JsonObject[] {
  if (depth === 0 || !isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    key.endsWith('Ref') && isJsonObject(item) ? [item] : typedIn(item, depth - 1),
  );
}

function valuesAt(value: unknown, path: readonly string[]): JsonObject[] {
  if (isList(value)) return value.flatMap((item) => valuesAt(item, path));
  const [step, ...rest] = path;
  if (!isJsonObject(value)) return [];
  return step === undefined ? [value] : valuesAt(value[step], rest);
}
