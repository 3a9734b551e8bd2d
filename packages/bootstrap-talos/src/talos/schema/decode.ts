import { closestName, setOwnValue, type JsonObject } from '@pentad/shared-runtime/data';
import { refuse, type Path } from '../error.ts';
import type { MappingNode, YamlNode } from '../yaml/read.ts';
import { isNull, resolveScalar, type ScalarNode } from '../yaml/scalars.ts';
import { UNKNOWN_KIND } from './kinds.ts';
import type { ObjectType, ScalarType, Type } from './types.ts';

export type Warn = (path: Path, problem: string) => void;

/** Where in a document the decoder is. */
export interface Place {
  path: Path;
  warn: Warn;
}

export const DIRECTIVE = '$patch';
const TIMESTAMP = /^\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)?)?$/;

function enter(place: Place, step: string | number): Place {
  if (step === DIRECTIVE) refuse(place.path, `${DIRECTIVE} can only be "delete", and only in a strategic patch`);
  return { ...place, path: [...place.path, step] };
}

/** Gives each scalar the type of its field, as Talos's decoder does. Fields set to null are left out. */
export function decodeObject(node: MappingNode, type: ObjectType, place: Place): JsonObject {
  const result: JsonObject = {};
  for (const [name, child] of node.entries) {
    const inner = enter(place, name);
    const field = type.fields.get(name);
    if (!field && type !== UNKNOWN_KIND) checkUnknownField(name, type, inner);
    const value = field ? decode(child, field, inner) : decodeUntyped(child, inner, keepSpelling);
    if (value !== undefined && value !== null) setOwnValue(result, name, value);
  }
  return result;
}

function decode(node: YamlNode, type: Type, place: Place): unknown {
  if (type.form === 'any') return decodeUntyped(node, place, resolveScalar);
  if (node.kind === 'scalar' && isNull(node)) return undefined;
  if (type.form === 'scalar') return decodeScalar(node, type, place);
  if (type.form === 'list') {
    if (node.kind !== 'list') refuse(place.path, 'must be a list');
    return node.items.map((item, at) => decode(item, type.item, enter(place, at))).filter((item) => item !== undefined);
  }
  if (node.kind !== 'mapping') refuse(place.path, 'must be a mapping');
  if (type.form === 'object') return decodeObject(node, type, place);
  const result: JsonObject = {};
  for (const [key, child] of node.entries) {
    const value = decode(child, type.value, enter(place, key));
    if (value !== undefined) setOwnValue(result, key, value);
    else if (type.value.form === 'scalar') setOwnValue(result, key, type.value.zero ?? false);
  }
  return result;
}

function decodeScalar(node: YamlNode, type: ScalarType, place: Place): unknown {
  if (node.kind === 'list' && type.orList) {
    return decode(node, { form: 'list', item: { ...type, expected: 'text', orList: undefined } }, place);
  }
  return (node.kind === 'scalar' ? type.read(node) : undefined) ?? refuse(place.path, `must be ${type.expected}`);
}

function decodeUntyped(node: YamlNode, place: Place, resolve: (scalar: ScalarNode) => unknown): unknown {
  if (node.kind === 'scalar') return resolve(node);
  if (node.kind === 'list') return node.items.map((item, at) => decodeUntyped(item, enter(place, at), resolve));
  return Object.fromEntries(
    [...node.entries].map(([key, child]) => [key, decodeUntyped(child, enter(place, key), resolve)]),
  );
}

/** Only the Talos that knows a field can tell whether its `1.10` is a number or a version. */
function keepSpelling(node: ScalarNode): unknown {
  const value = resolveScalar(node);
  if (value === null || !node.plain) return value;
  return String(value) !== node.text || TIMESTAMP.test(node.text) ? Symbol(node.text) : value;
}

function checkUnknownField(name: string, type: ObjectType, { path, warn }: Place): void {
  const meant = suggestField(name, type);
  if (meant !== undefined) refuse(path, `unknown field; did you mean ${meant}?`);
  warn(path, 'unknown field, passed on unchecked');
}

export function suggestField(name: string, type: ObjectType): string | undefined {
  const misspelt = closestName(name, type.fields.keys());
  if (misspelt !== undefined) return misspelt;
  // A name that is known one level down means that a level of indentation was lost.
  const section = [...type.fields].find(([, field]) => field.form === 'object' && field.fields.has(name));
  return section && `${section[0]}.${name}`;
}
