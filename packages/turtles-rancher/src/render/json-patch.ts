import { parseWith } from '@pentad/shared-runtime';
import { cloneJson, formatBytes, isJsonObject, isList, MIB } from '@pentad/shared-runtime/data';
import { applyPatch, Pointer, type Operation } from 'rfc6902';
import * as z from 'zod';

const MAX_OPERATIONS = 1000;
// The API server takes no larger request.
const MAX_OBJECT_BYTES = 3 * MIB;

const pointer = z.string().startsWith('/', 'must start with a slash');
const operationsSchema = z
  .array(
    z.discriminatedUnion('op', [
      z.object({ op: z.enum(['add', 'replace']), path: pointer, value: z.json() }),
      z.object({ op: z.literal('test'), path: pointer.or(z.literal('')), value: z.json() }),
      z.object({ op: z.enum(['copy', 'move']), path: pointer, from: pointer.or(z.literal('')) }),
      z.object({ op: z.literal('remove'), path: pointer }),
    ]),
  )
  .max(MAX_OPERATIONS);

/** Checks an RFC 6902 patch, and returns the function that applies it to a copy. */
export function jsonPatch(patch: unknown, subject: string): (object: object) => unknown {
  const operations: Operation[] = parseWith(operationsSchema, patch, subject);
  return (object) => {
    const copy = cloneJson(object);
    for (const operation of operations) {
      const problem = tryOperation(copy, operation);
      if (problem) throw new Error(`${operation.op} ${operation.path}: ${problem}`);
    }
    return copy;
  };
}

/** Returns what is wrong, never in the library's words: they quote values, which may be secret. */
function tryOperation(object: object, operation: Operation): string | undefined {
  const inserts = ['add', 'copy', 'move'].includes(operation.op);
  if (inserts && !hasRoomAt(object, operation.path)) return 'there is no such path';
  const [failure] = applyPatch(object, [cloneJson(operation)]);
  if (failure) return failure.name === 'TestError' ? 'the value differs' : 'there is no such path';
  if (operation.op !== 'copy' || JSON.stringify(object).length <= MAX_OBJECT_BYTES) return undefined;
  return `the result is larger than the limit of ${formatBytes(MAX_OBJECT_BYTES)}`;
}

/** The library would put `/args/name` first in the list, and `/args/99` last. */
function hasRoomAt(object: object, path: string): boolean {
  const place = Pointer.fromJSON(path);
  const parent: unknown = place.parent().get(object);
  const key = place.tokens.at(-1) ?? '';
  return isList(parent) ? key === '-' || (/^\d+$/.test(key) && Number(key) <= parent.length) : isJsonObject(parent);
}
