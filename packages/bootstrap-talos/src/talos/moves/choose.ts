import { isJsonObject, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { unlessRefused } from '../error.ts';
import { parsePointer } from '../patch/operations.ts';
import type { ParsedPatch } from '../patch/patch-text.ts';
import { toValue } from '../yaml/read.ts';
import { TOPICS, type Topic } from './table.ts';

/**
 * The topics to generate in the main document, as before they moved: those that the patches address there and nowhere
 * else. Talos still reads that layout, so such patches mean exactly what they always did, deletions included.
 */
export function topicsKeptOld(patches: readonly ParsedPatch[]): Topic[] {
  const bodies = patches.flatMap((patch) =>
    'operations' in patch ? patch.operations.flatMap(addressedBy) : patch.nodes.map((node) => toValue(node)),
  );
  const kinds = new Set(bodies.map((body) => valueAt(body, ['kind'])));
  const mains = bodies.filter((body) => valueAt(body, ['kind']) === undefined);
  const isAddressed = (path: string): boolean => mains.some((main) => valueAt(main, path.split('.')) !== undefined);
  return TOPICS.filter((topic) => topic.old.some(isAddressed) && !topic.kinds.some((kind) => kinds.has(kind)));
}

/** An operation as the main documents that would address the same places. */
function addressedBy(operation: unknown): unknown[] {
  if (!isJsonObject(operation)) return [];
  return [operation.path, operation.from].flatMap((pointer) => {
    const steps = typeof pointer === 'string' ? unlessRefused(() => parsePointer(pointer)) : undefined;
    return steps?.reduceRight<unknown>((inner, step): JsonObject => ({ [step]: inner }), operation.value ?? true) ?? [];
  });
}
