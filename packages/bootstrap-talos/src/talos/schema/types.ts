import type { ScalarNode } from '../yaml/scalars.ts';

interface Rules {
  /** Talos writes the field even when it is empty. */
  always?: true;
  /** A patch's value takes the place of the old one, unmerged. */
  replace?: true;
  /** A patch that leaves the field out erases it. */
  erasable?: true;
}

export interface ScalarType extends Rules {
  form: 'scalar';
  /** Completes "must be …". */
  expected: string;
  /** Answers `undefined` for a scalar that does not fit. */
  read: (node: ScalarNode) => unknown;
  /** The value that means "not set": a patch cannot put it over another, and only `always` has it written. */
  zero?: string | number | false;
  /** Zero is a value like any other, as in Talos's pointer fields. */
  keepsZero?: true;
  /** A list of such scalars is accepted as well. */
  orList?: true;
}

export interface ListType extends Rules {
  form: 'list';
  item: Type;
  /** Items with the same identity merge. Without one they append. */
  identify?: (item: unknown) => string | undefined;
}

export interface MapType extends Rules {
  form: 'map';
  value: Type;
}

export interface ObjectType extends Rules {
  form: 'object';
  fields: ReadonlyMap<string, Type>;
  /** Empty and absent are the same, unlike in `nodeID: {}`, where presence is the setting. */
  embedded?: true;
}

export type Type = ScalarType | ListType | MapType | ObjectType | ({ form: 'any' } & Rules);

/** The short way to write a type: `[x]` is a list of x, and `{ a: x }` an object. */
export type Shape = Type | readonly [Shape] | Fields;
export interface Fields {
  readonly [name: string]: Shape;
}

function isType(shape: Shape): shape is Type {
  return 'form' in shape && typeof shape.form === 'string';
}

function isListShape(shape: Shape): shape is readonly [Shape] {
  return Array.isArray(shape);
}

function toType(shape: Shape): Type {
  if (isType(shape)) return shape;
  return isListShape(shape) ? { form: 'list', item: toType(shape[0]) } : object(shape);
}

export function object(fields: Fields): ObjectType {
  return { form: 'object', fields: new Map(Object.entries(fields).map(([name, shape]) => [name, toType(shape)])) };
}

export function embedded(fields: Fields): ObjectType {
  return { ...object(fields), embedded: true };
}

export function map(value: Shape): MapType {
  return { form: 'map', value: toType(value) };
}

export function keyed(identify: NonNullable<ListType['identify']>, item: Shape): ListType {
  return { form: 'list', item: toType(item), identify };
}

export function always(shape: Shape): Type {
  return { ...toType(shape), always: true };
}

export function replaced(shape: Shape): Type {
  return { ...toType(shape), replace: true };
}

export function erasable(shape: Shape): Type {
  return { ...toType(shape), erasable: true };
}

export function optional(scalar: ScalarType): ScalarType {
  return { ...scalar, keepsZero: true };
}

export const anything: Type = { form: 'any' };
export const freeForm = map(anything);
