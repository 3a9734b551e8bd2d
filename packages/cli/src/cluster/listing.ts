import { describeError, isForbidden, isKindNotServed } from '@pentad/shared-runtime';
import type { Found, Session } from './session.ts';

export interface Listing {
  found: Found[];
  /** What could not be read, for people. */
  gaps: string[];
}

/** Every object that is reported on, in one namespace or in all. A kind that cannot be listed stops no other. */
export async function listReported({ client, catalog }: Session, namespace: string | undefined): Promise<Listing> {
  const gaps: string[] = [];
  const forbidden: string[] = [];
  const lists = catalog.reported
    .filter(({ namespaced }) => namespaced || namespace === undefined)
    .map(async (kind) => {
      try {
        return (await client.list(kind, { namespace })).map((object) => ({ kind, object }));
      } catch (error) {
        if (isForbidden(error)) forbidden.push(kind.kind);
        else if (!isKindNotServed(error)) gaps.push(`Cannot list ${kind.kind}: ${describeError(error)}`);
        return [];
      }
    });
  const found = (await Promise.all(lists)).flat();
  const place = namespace === undefined ? 'all namespaces' : `the namespace ${namespace}`;
  if (forbidden.length > 0) gaps.push(`You may not list these in ${place}: ${forbidden.sort().join(', ')}`);
  return { found, gaps };
}

/** What is lost when the providers' CRDs cannot be read. */
export function guideGaps({ catalog: { unguided } }: Session): string[] {
  if (unguided.length === 0) return [];
  const kinds = unguided.map(({ kind }) => kind).sort();
  return [`You may not read the CRDs of ${kinds.join(', ')}, so their approvals and some references are not shown`];
}
