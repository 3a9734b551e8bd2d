import { refersTo, type GroupKind } from '../api/kind.ts';
import { beside, isDeleting, type KubeObject, type ObjectRef } from '../api/object.ts';
import { controllerOf } from '../api/owners.ts';
import { jsonEqual } from '../base/json.ts';
import type { Informer } from '../cache/informer.ts';
import type { Priority } from '../queue/work-queue.ts';

/** Whether an update matters. Creates and deletes always do. */
export type ChangeFilter<T> = (old: T, updated: T) => boolean;

/** Names the objects to reconcile when `object` changes. Look them up with an index, never a scan. */
export type Mapper<T> = (object: T) => Iterable<ObjectRef | KubeObject>;

/** A source of reasons to reconcile. */
export type Watch = (enqueue: (ref: ObjectRef, priority: Priority) => void) => void;

/** Reconciles what `map` names, for the old and the new state, so that a moved reference wakes both sides. */
export function watch<T extends KubeObject>(
  informer: Informer<T>,
  map: Mapper<NoInfer<T>>,
  when?: ChangeFilter<NoInfer<T>>,
): Watch {
  return (enqueue) =>
    informer.subscribe((change, initial) => {
      if (change.type === 'update' && when && !when(change.old, change.object)) return;
      for (const object of change.type === 'update' ? [change.old, change.object] : [change.object]) {
        for (const target of map(object))
          enqueue('metadata' in target ? target.metadata : target, initial ? 'low' : 'normal');
      }
    });
}

/** Maps an object to its controlling owner, if that is of this kind. */
export function toController(kind: GroupKind): Mapper<KubeObject> {
  return (object) => {
    const owner = controllerOf(object);
    return owner && refersTo(owner, kind) ? [beside(object, owner.name)] : [];
  };
}

/** Passes an update when the selected part differs. */
export function changed<T>(select: (object: T) => unknown): ChangeFilter<T> {
  return (old, updated) => !jsonEqual(select(old), select(updated));
}

/** Passes no update. */
export const onlyCreatesAndDeletes = (): boolean => false;

export function anyOf<T>(...filters: ChangeFilter<T>[]): ChangeFilter<T> {
  return (old, updated) => filters.some((filter) => filter(old, updated));
}

/** Alone, this misses adoption and unpausing: owners and annotations do not raise the generation. */
export const generationChanged = changed<KubeObject>((object) => [object.metadata.generation, isDeleting(object)]);
export const labelsChanged = changed<KubeObject>(({ metadata }) => metadata.labels ?? {});
export const annotationsChanged = changed<KubeObject>(({ metadata }) => metadata.annotations ?? {});
export const ownersChanged = changed<KubeObject>(({ metadata }) => metadata.ownerReferences ?? []);
