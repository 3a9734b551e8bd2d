import { groupOf, matchesSelector } from '@pentad/shared-runtime';
import { applyMergePatch, isJsonObject, isList, parseYamlDocuments, valueAt } from '@pentad/shared-runtime/data';
import type { ProviderSpec } from '../api/capi-provider.ts';
import type { Patch } from '../api/overrides.ts';
import { jsonPatch } from './json-patch.ts';
import { parseLabelSelector } from './label-selector.ts';
import { checkManifest, describeManifest, groupKindOf, type Manifest } from './manifest.ts';

type Patches = Pick<ProviderSpec, 'manifestPatches' | 'patches'>;

/** One YAML document of a patch. */
interface Edit {
  field: string;
  matches: (object: Manifest) => boolean;
  change: (object: Manifest) => unknown;
}

/**
 * Applies `manifestPatches`, then `patches`, each in order. Lists are replaced, never merged by key. A patch that matches
 * nothing is no error, since it may be meant for another version: `onUnmatched` gets its field.
 */
export function patchObjects(
  objects: readonly Manifest[],
  spec: Patches,
  onUnmatched?: (field: string) => void,
): Manifest[] {
  let patched = [...objects];
  for (const edit of editsOf(spec)) {
    if (!patched.some(edit.matches)) onUnmatched?.(edit.field);
    const next = patched.map((object) => (edit.matches(object) ? applyEdit(edit, object) : object));
    // Only one of them would be applied, and the others pruned.
    if (countDistinct(next) < countDistinct(patched)) {
      throw new Error(`${edit.field} gives several objects the same kind and name: set a target that matches one`);
    }
    patched = next;
  }
  return patched;
}

function countDistinct(objects: readonly Manifest[]): number {
  return new Set(objects.map((object) => `${groupKindOf(object)} ${object.metadata.name}`)).size;
}

function applyEdit({ field, change }: Edit, object: Manifest): Manifest {
  try {
    const patched = checkManifest(change(object), 'the result');
    // The garbage collector deletes an object whose owner is in another namespace.
    if (patched.metadata.namespace !== object.metadata.namespace) throw new Error('the namespace cannot be changed');
    return patched;
  } catch (cause) {
    throw new Error(`${field}, on ${describeManifest(object)}`, { cause });
  }
}

function editsOf({ manifestPatches = [], patches = [] }: Patches): Edit[] {
  return [
    ...manifestPatches.flatMap((text, index) => {
      const field = `spec.manifestPatches[${index}]`;
      return parseYamlDocuments(text, field).map((patch) => manifestEdit(patch, field));
    }),
    ...patches.flatMap(({ patch: text = '', target }, index) => {
      const field = `spec.patches[${index}]`;
      const matches = matcherOf(target, field);
      return parseYamlDocuments(text, field).map((patch) => ({ field, matches, change: changeOf(patch, field) }));
    }),
  ];
}

/** Such a patch is its own target. */
function manifestEdit(patch: unknown, field: string): Edit {
  if (!isJsonObject(patch) || typeof patch.kind !== 'string') throw new Error(`${field} must be a map with a kind`);
  const paths = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];
  const named = paths.filter((path) => valueAt(patch, path));
  return {
    field,
    matches: (object) => named.every((path) => valueAt(patch, path) === valueAt(object, path)),
    change: changeOf(patch, field),
  };
}

function matcherOf({ labelSelector = '', ...wanted }: Patch['target'] = {}, field: string): Edit['matches'] {
  const selector = parseLabelSelector(labelSelector, `${field}.target.labelSelector`);
  return ({ apiVersion, kind, metadata: { name, namespace, labels } }) => {
    const actual = { group: groupOf(apiVersion), version: apiVersion.split('/').at(-1), kind, name, namespace };
    const fields = Object.keys(actual) as (keyof typeof actual)[];
    return fields.every((key) => !wanted[key] || wanted[key] === actual[key]) && matchesSelector(selector, labels);
  };
}

function changeOf(patch: unknown, field: string): Edit['change'] {
  if (isJsonObject(patch)) return (object) => applyMergePatch(object, patch);
  if (isList(patch)) return jsonPatch(patch, field);
  throw new Error(`${field} is neither a list of operations nor a map`);
}
