import { matchesSelector } from '@pentad/shared-runtime';
import type { IdentitySpec } from '../api/identity-spec.ts';
import { isSame } from '../api/problems.ts';

/** Whether the clusters of a namespace may use an identity. Its own namespace gets no favour. */
export function allowsNamespace(
  { allowedNamespaces: allowed }: IdentitySpec,
  namespace: { name: string; labels?: Record<string, string> },
): boolean {
  if (!allowed) return false;
  const { list, selector } = allowed;
  if (!list && !selector) return true;
  if (list?.includes(namespace.name)) return true;
  if (!selector) return false;
  const empty = Object.keys(selector.matchLabels ?? {}).length === 0 && isSame(selector.matchExpressions, undefined);
  return !empty && matchesSelector(selector, namespace.labels);
}
