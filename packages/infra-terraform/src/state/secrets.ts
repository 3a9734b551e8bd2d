// Which Secrets in an object's namespace hold its state.
import { beside, type KubeObject, type ObjectRef } from '@pentad/shared-runtime';
import { GROUP } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { memoOf } from '../api/state-memo.ts';
import { rescueLocation } from '../storage/locations.ts';
import { backendOf } from '../tofu/backend.ts';
import { secretName } from '../tofu/kubernetes-state.ts';

/** The Secret that the spec alone points to. */
export function specifiedSecret(object: Terraform): string | undefined {
  const { location } = backendOf(object, { local: false, inPod: true, settings: new Map() });
  return location && !object.spec.backendConfigsFrom?.length ? secretName(location) : undefined;
}

/** The state and any rescued one, each by the name of its first part. Another object's state is not among them. */
export function stateDocumentsOf(object: Terraform): ObjectRef[] {
  const memo = memoOf(object);
  if (memo?.owned === false) return [];
  const names = new Set([memo?.secret, specifiedSecret(object), rescueLocation(object).name]);
  return [...names].flatMap((name) => (name === undefined ? [] : [beside(object, name)]));
}

/** The document that a Secret is, or is a part of. */
export function documentOf(secret: KubeObject): ObjectRef[] {
  const { name, annotations } = secret.metadata;
  if (name.startsWith('tfstate-')) return [beside(secret, name.replace(/-part-\d+$/, '')), beside(secret, name)];
  if (!name.startsWith('tfrescue-')) return [];
  return [beside(secret, annotations?.[`${GROUP}/rescue-chunk`] ? name.replace(/-\d+$/, '') : name)];
}
