import { formatPath, isJsonObject, isList, jsonEqual, ownValue, setOwnValue, type JsonObject } from '../base/json.ts';
import { conflict } from '../client/api-error.ts';
import { sortConditions, type Condition } from '../conditions/condition.ts';

export interface Versions<T = unknown> {
  /** What we read. */
  base: T;
  /** What we made of it. */
  ours: T;
  /** What the server has now. */
  live: T;
}

type Identify = (item: unknown) => unknown;
const field =
  (name: string): Identify =>
  (item) =>
    isJsonObject(item) ? item[name] : undefined;

/** Lists that several controllers write to, and what tells their items apart. */
function identityOf(path: readonly string[]): Identify | undefined {
  if (path.join('.') === 'metadata.finalizers') return (item) => item;
  if (path.join('.') === 'metadata.ownerReferences') return field('uid');
  return path[0] === 'status' && path.at(-1) === 'conditions' ? field('type') : undefined;
}

/** Applies our changes, and only those, to the live object. */
export function rebase({ base, ours, live }: Versions, path: readonly string[] = []): unknown {
  if (jsonEqual(base, ours)) return live;
  if (jsonEqual(base, live) || jsonEqual(ours, live)) return ours;
  const identify = identityOf(path);
  if (identify) {
    const items = (list: unknown): unknown[] => (isList(list) ? list : []);
    const merged = rebaseList({ base: items(base), ours: items(ours), live: items(live) }, identify);
    return path[0] === 'status' ? sortConditions(merged as Condition[]) : merged;
  }
  if (isJsonObject(live) && (isJsonObject(ours) || (ours === undefined && isJsonObject(base)))) {
    return rebaseObject({ base: isJsonObject(base) ? base : {}, ours: ours ?? {}, live }, path);
  }
  // The spec is the user's: their edit must not be lost to a value worked out from what it replaced.
  if (path[0] === 'spec') throw conflict(`${formatPath(path)} was edited in the meantime`);
  return ours;
}

function rebaseObject({ base, ours, live }: Versions<JsonObject>, path: readonly string[]): JsonObject {
  const merged: JsonObject = {};
  for (const key of new Set([...Object.keys(live), ...Object.keys(ours)])) {
    const versions = { base: ownValue(base, key), ours: ownValue(ours, key), live: ownValue(live, key) };
    setOwnValue(merged, key, rebase(versions, [...path, key]));
  }
  return merged;
}

function rebaseList({ base, ours, live }: Versions<unknown[]>, identify: Identify): unknown[] {
  const byIdentity = (list: unknown[]): Map<unknown, unknown> => new Map(list.map((item) => [identify(item), item]));
  const [before, after, merged] = [byIdentity(base), byIdentity(ours), byIdentity(live)];
  for (const identity of before.keys()) if (!after.has(identity)) merged.delete(identity);
  for (const [identity, item] of after) if (!jsonEqual(before.get(identity), item)) merged.set(identity, item);
  return [...merged.values()];
}
