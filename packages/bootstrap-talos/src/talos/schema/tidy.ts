import { isJsonObject, isList, ownValue, type JsonObject } from '@pentad/shared-runtime/data';
import type { ObjectType, Type } from './types.ts';

/**
 * Gives a decoded object the shape in which Talos would write it: empty fields go, apart from the few that Talos
 * always writes. Later JSON patches depend on which paths exist.
 */
export function tidyObject(value: JsonObject, type: ObjectType): JsonObject {
  const entries: [string, unknown][] = [];
  for (const [name, field] of type.fields) {
    const child = ownValue(value, name) ?? (field.always && zeroOf(field));
    if (child !== undefined && (field.always || !isEmpty(child, field))) entries.push([name, tidy(child, field)]);
  }
  return Object.fromEntries([...entries, ...Object.entries(value).filter(([name]) => !type.fields.has(name))]);
}

/** A merge shares what it leaves alone, so each patch pays only for the parts that it changes. */
const tidied = new WeakSet<object>();

function tidy(value: unknown, type: Type): unknown {
  if (typeof value !== 'object' || value === null || tidied.has(value)) return value;
  const result = reshape(value, type);
  if (!isEmpty(result, type)) tidied.add(result);
  return result;
}

function reshape(value: object, type: Type): object {
  if (type.form === 'list' && isList(value)) return value.map((item) => tidy(item, type.item));
  if (!isJsonObject(value)) return value;
  if (type.form === 'object') return tidyObject(value, type);
  if (type.form !== 'map' || type.value.form === 'scalar') return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, tidy(child, type.value)]));
}

function zeroOf(type: Type): unknown {
  if (type.form === 'scalar') return type.zero;
  return type.form === 'list' ? [] : {};
}

function isEmpty(value: unknown, type: Type): boolean {
  if (type.form === 'scalar') return value === type.zero && !type.keepsZero;
  if (isList(value)) return value.length === 0;
  if (!isJsonObject(value)) return false;
  if (type.form !== 'object') return !tidied.has(value) && Object.keys(value).length === 0;
  const isEmptyField = ([name, child]: [string, unknown]): boolean => {
    const field = type.fields.get(name);
    return field !== undefined && isEmpty(child, field);
  };
  return type.embedded === true && Object.entries(value).every(isEmptyField);
}
