import { cloneJson, isJsonObject, jsonEqual, ownValue, setOwnValue, type JsonObject } from '../base/json.ts';

/** The RFC 7386 patch from `before` to `after`, or `undefined` when they are equal. */
export function createMergePatch(before: JsonObject, after: JsonObject): JsonObject | undefined {
  let patch: JsonObject | undefined;
  for (const key of new Set([...Object.keys(before), ...Object.keys(after)])) {
    const change = changeOf(ownValue(before, key) ?? undefined, ownValue(after, key) ?? undefined);
    if (change !== undefined) setOwnValue((patch ??= {}), key, change);
  }
  return patch;
}

function changeOf(old: unknown, wanted: unknown): unknown {
  if (old === wanted) return undefined;
  if (isJsonObject(old) && isJsonObject(wanted)) return createMergePatch(old, wanted);
  return jsonEqual(old, wanted) ? undefined : (wanted ?? null);
}

/** Applies an RFC 7386 patch, leaving both arguments as they are. */
export function applyMergePatch(target: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return cloneJson(patch);
  const result = isJsonObject(target) ? cloneJson(target) : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) setOwnValue(result, key, applyMergePatch(ownValue(result, key), value));
  }
  return result;
}
