import type { Kind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { isJsonObject, isList } from '../base/json.ts';

/**
 * Checks the envelope; the API server has already checked the rest against the kind's schema. List items and
 * metadata-only replies do not name their own kind, so that is filled in.
 */
export function decodeObject<T extends KubeObject>(kind: Kind<T>, value: unknown): T {
  if (!isJsonObject(value) || !isJsonObject(value.metadata)) {
    throw new Error(`the API server sent something that is not a ${kind.kind}`);
  }
  value.apiVersion = kind.apiVersion;
  value.kind = kind.kind;
  return value as unknown as T;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  /** Present while more pages follow. */
  continue?: string;
}

export function decodePage<T extends KubeObject>(kind: Kind<T>, value: unknown): Page<T> {
  const { metadata, items } = isJsonObject(value) ? value : {};
  if (!isJsonObject(metadata)) throw new Error(`the API server sent something that is not a list of ${kind.plural}`);
  return {
    // An empty metadata-only list has `items: null`.
    items: isList(items) ? items.map((item) => decodeObject(kind, item)) : [],
    resourceVersion: typeof metadata.resourceVersion === 'string' ? metadata.resourceVersion : '',
    continue: typeof metadata.continue === 'string' && metadata.continue !== '' ? metadata.continue : undefined,
  };
}
