import { isJsonObject, isList, ownValue, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { refuse, type Path } from '../error.ts';
import { LIMITS } from '../limits.ts';
import { DIRECTIVE, suggestField } from '../schema/decode.ts';
import { anything, type Type } from '../schema/types.ts';
import type { MappingNode, YamlNode } from '../yaml/read.ts';

export interface Deletion {
  path: readonly string[];
  /** For an item of the list at `path`: the field and value that pick it. */
  item?: { key: string; text: string };
}

export function isDeletion(node: YamlNode): boolean {
  const directive = node.kind === 'mapping' ? node.entries.get(DIRECTIVE) : undefined;
  return directive?.kind === 'scalar' && directive.text === 'delete';
}

/** Splits a document into its deletions and the rest. A parent that held nothing but deletions is not in the rest. */
export function splitDeletions(document: MappingNode): { deletions: Deletion[]; rest: MappingNode } {
  const deletions: Deletion[] = [];
  const strip = (node: YamlNode, path: Path): YamlNode | undefined => {
    if (node.kind === 'scalar') return node;
    if (node.kind === 'list') {
      const items = node.items.flatMap((item, at) => strip(item, [...path, at]) ?? []);
      return items.length === 0 && node.items.length > 0 ? undefined : { kind: 'list', items };
    }
    if (isDeletion(node)) {
      // Talos refuses a deletion inside an item even when the item itself is to go.
      if (typeof path.at(-1) === 'number') stripEntries(node, path);
      if (deletions.push(toDeletion(node, path)) > LIMITS.operations)
        refuse([], `has more than ${LIMITS.operations} deletions`);
      return undefined;
    }
    const rest = stripEntries(node, path);
    return rest.entries.size === 0 && node.entries.size > 0 ? undefined : rest;
  };
  const stripEntries = (node: MappingNode, path: Path): MappingNode => {
    const entries = new Map<string, YamlNode>();
    for (const [key, child] of node.entries) {
      const kept = strip(child, [...path, key]);
      if (kept) entries.set(key, kept);
    }
    return { kind: 'mapping', entries };
  };
  return { rest: stripEntries(document, []), deletions };
}

function toDeletion(node: MappingNode, path: Path): Deletion {
  const keys = path.filter((step) => typeof step === 'string');
  if (keys.length === path.length) return { path: keys };
  if (path.slice(0, -1).some((step) => typeof step === 'number')) {
    refuse(path, 'cannot delete inside a list item; delete the item and add it again');
  }
  const [key, value] = [...node.entries].find(([name]) => name !== DIRECTIVE) ?? [];
  if (key === undefined || value?.kind !== 'scalar')
    refuse(path, 'to delete an item, start it with a field that picks it');
  return { path: keys, item: { key, text: value.text } };
}

/** Answers a copy of `body` without what the deletion names. */
export function applyDeletion(body: JsonObject, type: Type, { path, item }: Deletion): JsonObject {
  const remove = (parent: unknown, parentType: Type, depth: number): JsonObject => {
    const key = path[depth] ?? '';
    const here = path.slice(0, depth + 1);
    if (!isJsonObject(parent)) refuse(path.slice(0, depth), 'cannot delete inside this, as it is not a mapping');
    const field = parentType.form === 'object' ? parentType.fields.get(key) : undefined;
    const isLast = depth === path.length - 1;
    const child = Object.hasOwn(parent, key) ? ownValue(parent, key) : field?.form === 'object' && field.embedded && {};
    if (isLast && !item && (field || Object.hasOwn(parent, key))) {
      return Object.fromEntries(Object.entries(parent).filter(([name]) => name !== key));
    }
    if (!child) {
      const meant = parentType.form === 'object' && !field ? suggestField(key, parentType) : undefined;
      refuse(here, `nothing to delete${meant === undefined ? ', as it is not set' : `; did you mean ${meant}?`}`);
    }
    const childType = field ?? (parentType.form === 'map' ? parentType.value : anything);
    return { ...parent, [key]: isLast && item ? withoutItem(child, item, path) : remove(child, childType, depth + 1) };
  };
  return remove(body, type, 0);
}

function withoutItem(list: unknown, { key, text }: Required<Deletion>['item'], path: Path): unknown[] {
  if (!isList(list)) refuse(path, 'cannot delete an item, as this is not a list');
  const at = list.findIndex((item) => {
    const value = valueAt(item, [key]) ?? '';
    return isJsonObject(item) && (typeof value === 'string' ? value : JSON.stringify(value)) === text;
  });
  if (at < 0) refuse([...path, key], 'nothing to delete, as no item has the given value');
  return list.toSpliced(at, 1);
}
