import { resourceName, type Kind } from '../api/kind.ts';
import type { ObjectRef } from '../api/object.ts';
import { formatSelector, type LabelSelector } from '../api/selector.ts';

/** Which objects of a kind. The API server does the filtering. */
export interface Selection {
  /** Absent: all namespaces. */
  namespace?: string;
  labels?: LabelSelector;
  /** Field paths and the values that they must have: `{ 'metadata.name': 'x' }`. */
  fields?: Record<string, string>;
}

export type Query = Record<string, string | number | boolean | undefined>;

export function groupPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion.split('/').map(segment).join('/')}`;
}

export function collectionPath(kind: Kind, namespace: string | undefined): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${groupPath(kind.apiVersion)}${scope}/${kind.plural}`;
}

export function objectPath(kind: Kind, { namespace, name }: ObjectRef, subresource?: string): string {
  if (kind.namespaced && !namespace) throw new Error(`${resourceName(kind)} "${name}" was named without a namespace`);
  return `${collectionPath(kind, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ''}`;
}

/** Names come from users' references; none may address anything but one object. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new Error(`"${name}" is not a valid Kubernetes name`);
  return encodeURIComponent(name);
}

export function selectionQuery({ labels, fields = {} }: Selection): Query {
  const terms = Object.entries(fields).map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`);
  return { labelSelector: labels && formatSelector(labels), fieldSelector: terms.join() };
}

export function withQuery(path: string, query: Query): string {
  const terms = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return terms.length > 0 ? `${path}?${terms.join('&')}` : path;
}
