import { refersTo, type GroupKind } from './kind.ts';
import type { KubeObject, OwnerReference } from './object.ts';

/** The first owner of one of these kinds, whether or not it is the controller. */
export function findOwner(object: KubeObject, ...kinds: GroupKind[]): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => kinds.some((kind) => refersTo(owner, kind)));
}

export function controllerOf(object: KubeObject): OwnerReference | undefined {
  return object.metadata.ownerReferences?.find((owner) => owner.controller);
}

export function isOwnedBy(object: KubeObject, owner: KubeObject): boolean {
  return object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

export function ownerReference({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid };
}

/** Writing one needs `update` on the owner's `finalizers` subresource, because it blocks the owner's deletion. */
export function controllerReference(owner: KubeObject): OwnerReference {
  return { ...ownerReference(owner), controller: true, blockOwnerDeletion: true };
}
