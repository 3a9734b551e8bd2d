import { keyOf, type KubeObject, type ObjectRef } from '../api/object.ts';
import type { Informer } from './informer.ts';

/** Indexes objects by the objects that they name, and returns the look-up: those that name this one. */
export function indexByReference<T extends KubeObject>(
  informer: Informer<T>,
  name: string,
  referencesOf: (object: T) => readonly ObjectRef[],
): (target: ObjectRef) => T[] {
  const lookUp = informer.index(name, (object) => referencesOf(object).map(keyOf), String(referencesOf));
  return (target) => lookUp(keyOf(target));
}

export function indexByNamespace<T extends KubeObject>(informer: Informer<T>): (namespace: string) => T[] {
  return informer.index('namespace', ({ metadata }) => [metadata.namespace ?? '']);
}
