import { isJsonObject, isList, jsonEqual, ownValue } from '../base/json.ts';

export type JsonPatchOperation =
  { op: 'add' | 'replace'; path: string; value: unknown } | { op: 'remove'; path: string };

/** The RFC 6902 operations that turn `before` into `after`. */
export function createJsonPatch(before: unknown, after: unknown, path = ''): JsonPatchOperation[] {
  if (jsonEqual(before, after)) return [];
  if (before === undefined) return [{ op: 'add', path, value: after }];
  if (after === undefined) return [{ op: 'remove', path }];
  if (isList(before) && isList(after) && before.length === after.length) {
    return before.flatMap((item, index) => createJsonPatch(item, after[index], `${path}/${index}`));
  }
  if (!isJsonObject(before) || !isJsonObject(after)) return [{ op: 'replace', path, value: after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const step = key.replaceAll('~', '~0').replaceAll('/', '~1');
    return createJsonPatch(ownValue(before, key), ownValue(after, key), `${path}/${step}`);
  });
}
