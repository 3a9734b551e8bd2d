import {
  applyMergePatch,
  cloneJson,
  formatBytes,
  groupOf,
  isJsonObject,
  isList,
  matchesSelector,
  parseWith,
  parseYamlDocuments,
  valueAt,
} from '@pentad/shared-runtime';
import { applyPatch, type Operation } from 'rfc6902';
import * as z from 'zod';
import type { ProviderSpec } from '../api/capi-provider.ts';
import type { Patch } from '../api/overrides.ts';
import { parseLabelSelector } from './label-selector.ts';
import { checkManifest, describeManifest, type Manifest } from './manifest.ts';

const MAX_OPERATIONS = 1000;
// The API server takes no larger request.
const MAX_OBJECT_BYTES = 3 * 2 ** 20;

const pointer = z.string().regex(/^(\/|$)/, 'must start with a slash');
const operationsSchema = z
  .array(
    z.discriminatedUnion('op', [
      z.object({ op: z.enum(['add', 'replace', 'test']), path: pointer, value: z.json() }),
      z.object({ op: z.enum(['copy', 'move']), path: pointer, from: pointer }),
      z.object({ op: z.literal('remove'), path: pointer }),
    ]),
  )
  .max(MAX_OPERATIONS);

/** Applies `manifestPatches`, then `patches`, each in order. Lists are replaced, never merged by key. */
export function patchObjects(
  objects: readonly Manifest[],
  { manifestPatches = [], patches = [] }: Pick<ProviderSpec, 'manifestPatches' | 'patches'>,
): Manifest[] {
  let patched = [...objects];
  const apply = (field: string, change: (object: Manifest) => unknown): void => {
    patched = patched.map((object) => {
      try {
        const result = change(object);
        return result === object ? object : checkResult(result, object);
      } catch (cause) {
        throw new Error(`${field}, on ${describeManifest(object)}`, { cause });
      }
    });
  };
  for (const [index, text] of manifestPatches.entries()) {
    const field = `spec.manifestPatches[${index}]`;
    for (const patch of parseYamlDocuments(text, field)) apply(field, manifestPatch(patch, field));
  }
  for (const [index, { patch: text = '', target }] of patches.entries()) {
    const field = `spec.patches[${index}]`;
    const matches = matcherOf(target);
    for (const patch of parseYamlDocuments(text, field)) {
      const change = changeOf(patch, field);
      apply(field, (object) => (matches(object) ? change(object) : object));
    }
  }
  return patched;
}

function checkResult(result: unknown, original: Manifest): Manifest {
  const patched = checkManifest(result, 'the result');
  // The garbage collector deletes an object whose owner is in another namespace.
  if (patched.metadata.namespace !== original.metadata.namespace) throw new Error('the namespace cannot be changed');
  return patched;
}

function manifestPatch(patch: unknown, field: string): (object: Manifest) => unknown {
  if (!isJsonObject(patch) || typeof patch.kind !== 'string') throw new Error(`${field} must be a map with a kind`);
  const name = valueAt(patch, ['metadata', 'name']);
  return (object) =>
    object.kind === patch.kind && (!name || name === object.metadata.name) ? applyMergePatch(object, patch) : object;
}

function matcherOf({ labelSelector = '', ...wanted }: Patch['target'] = {}): (object: Manifest) => boolean {
  const selector = parseLabelSelector(labelSelector);
  return ({ apiVersion, kind, metadata: { name, namespace, labels } }) => {
    const actual = { group: groupOf(apiVersion), version: apiVersion.split('/').at(-1), kind, name, namespace };
    const fields = Object.keys(actual) as (keyof typeof actual)[];
    return fields.every((key) => !wanted[key] || wanted[key] === actual[key]) && matchesSelector(selector, labels);
  };
}

function changeOf(patch: unknown, field: string): (object: Manifest) => unknown {
  if (isJsonObject(patch)) return (object) => applyMergePatch(object, patch);
  if (!isList(patch)) throw new Error(`${field} is neither a list of operations nor a map`);
  const operations: Operation[] = parseWith(operationsSchema, patch, field);
  return (object) => {
    const copy = cloneJson(object);
    for (const operation of operations) {
      const [failure] = applyPatch(copy, [cloneJson(operation)]);
      // Not the library's message, which quotes values that may be secret.
      const problem = failure?.name === 'TestError' ? 'the value differs' : 'there is no such path';
      if (failure) throw new Error(`${operation.op} ${operation.path}: ${problem}`);
      if (operation.op === 'copy' && JSON.stringify(copy).length > MAX_OBJECT_BYTES) {
        throw new Error(`the result is larger than the limit of ${formatBytes(MAX_OBJECT_BYTES)}`);
      }
    }
    return copy;
  };
}
