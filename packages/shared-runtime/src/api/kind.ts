import type * as z from 'zod';
import type { KubeObject } from './object.ts';

export interface GroupKind {
  group: string;
  kind: string;
}

/** Where objects of type `T` live in the API. */
export interface Kind<T extends KubeObject = KubeObject> extends GroupKind {
  version: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** Checked before each reconcile, so that an unusable object fails alone. */
  schema?: z.ZodType;
  /** Never set: it only carries the type. */
  readonly objectType?: T;
}

export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

export interface KindOptions {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced?: boolean;
  schema?: z.ZodType;
}

/** Declares a kind whose CRD is someone else's, or a built-in one. */
export function defineKind<T extends KubeObject = KubeObject>(options: KindOptions): Kind<T> {
  const { apiVersion, namespaced = true } = options;
  return { ...options, namespaced, group: groupOf(apiVersion), version: apiVersion.slice(apiVersion.indexOf('/') + 1) };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** The name of the kind's CRD, as RBAC and kubectl spell it: `machines.cluster.x-k8s.io`. */
export function resourceName({ plural, group }: Kind): string {
  return group ? `${plural}.${group}` : plural;
}

export interface TypedReference {
  apiVersion?: string;
  apiGroup?: string;
  kind?: string;
}

/** Compares group and kind, never the version, which differs between the writers of a reference. */
export function refersTo(reference: TypedReference | undefined, target: GroupKind): boolean {
  return (
    reference?.kind === target.kind && (reference.apiGroup ?? groupOf(reference.apiVersion ?? '')) === target.group
  );
}
