import { isJsonObject, isList, ownValue, setOwnValue, type JsonObject } from '@pentad/shared-runtime/data';
import { refuse, type Path } from '../error.ts';
import { anything, freeForm, type ListType, type MapType, type ObjectType, type Type } from '../schema/types.ts';
import { resolveScalar } from '../yaml/scalars.ts';

/** Both sides of a merge, decoded. Neither is changed, but for the maps that an earlier merge made. */
interface Sides<T> {
  base: T;
  patch: T;
}

/** These grow in place, or each small patch would cost as much as the whole map. */
const madeByMerge = new WeakSet<JsonObject>();

function mergeTexts({ base, patch }: Sides<JsonObject>, type: MapType, path: Path): JsonObject {
  const result = madeByMerge.has(base) ? base : { ...base };
  madeByMerge.add(result);
  for (const [key, value] of Object.entries(patch)) {
    const merged = merge({ base: ownValue(result, key), patch: value }, type.value, [...path, key]);
    if (merged !== undefined) setOwnValue(result, key, merged);
  }
  return result;
}

export function mergeObjects({ base, patch }: Sides<JsonObject>, type: ObjectType | MapType, path: Path): JsonObject {
  if (type.form === 'map' && type.value.form === 'scalar') return mergeTexts({ base, patch }, type, path);
  const result: JsonObject = {};
  for (const key of new Set([...Object.keys(base), ...Object.keys(patch)])) {
    const child = type.form === 'map' ? type.value : (type.fields.get(key) ?? anything);
    const merged = merge({ base: ownValue(base, key), patch: ownValue(patch, key) }, child, [...path, key]);
    if (merged !== undefined) setOwnValue(result, key, merged);
  }
  return result;
}

function merge({ base, patch }: Sides<unknown>, type: Type, path: Path): unknown {
  if (type.erasable) return patch;
  if (type.form === 'object' && type.embedded && (patch !== undefined || hasErasable(type))) {
    return mergeObjects({ base: asObject(base), patch: asObject(patch) }, type, path);
  }
  if (patch === undefined) return base;
  if (type.replace) return type.form === 'map' && Object.keys(asObject(patch)).length === 0 ? base : patch;
  if (type.form === 'list') return mergeLists({ base: asList(base), patch: asList(patch) }, type, path);
  if (base === undefined || base === null) return patch;
  if (type.form === 'scalar') return patch === type.zero && !type.keepsZero ? base : patch;
  if (type.form === 'any') return mergeUntyped({ base, patch }, path);
  return mergeObjects({ base: asObject(base), patch: asObject(patch) }, type, path);
}

function hasErasable({ fields }: ObjectType): boolean {
  return fields.values().some((field) => field.erasable ?? (field.form === 'object' && hasErasable(field)));
}

function mergeLists({ base, patch }: Sides<unknown[]>, { identify, item }: ListType, path: Path): unknown[] {
  if (!identify) return [...base, ...patch];
  const result = [...base];
  const positions = new Map(base.map((existing, at) => [identify(existing), at] as const).reverse());
  for (const [index, addition] of patch.entries()) {
    const identity = identify(addition);
    const at = identity === undefined ? undefined : positions.get(identity);
    if (at === undefined) positions.set(identity, result.push(addition) - 1);
    else result[at] = merge({ base: result[at], patch: addition }, item, [...path, index]);
  }
  return result;
}

function mergeUntyped({ base, patch }: Sides<unknown>, path: Path): unknown {
  if (patch === null) refuse(path, 'null cannot replace a value; remove it with $patch: delete');
  if (describe(base) !== describe(patch)) {
    refuse(path, `cannot merge ${describe(patch)} into ${describe(base)}; remove it first with $patch: delete`);
  }
  if (isList(base)) return [...base, ...asList(patch)];
  if (isJsonObject(base)) return mergeObjects({ base, patch: asObject(patch) }, freeForm, path);
  return patch === '' || patch === 0 ? base : patch;
}

function describe(value: unknown): string {
  if (isList(value)) return 'a list';
  if (isJsonObject(value)) return 'a mapping';
  if (typeof value !== 'symbol') return `a ${typeof value}`;
  const resolved = resolveScalar({ kind: 'scalar', text: value.description ?? '', plain: true });
  return typeof resolved === 'symbol' ? 'a number' : describe(resolved);
}

function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

function asList(value: unknown): unknown[] {
  return isList(value) ? value : [];
}
