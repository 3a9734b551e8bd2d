import { NAMESPACE_TAG, OWNED, OWNER_TAG_PREFIX, ROLE_TAG } from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import type { Tags } from './resource.ts';

/** The cluster that resources are made for. */
export interface Owner {
  cluster: string;
  namespace: string;
  /** It comes from the Go provider, whose tags name no namespace. */
  heir: boolean;
}

/** `claimed` is tagged for a cluster of the same name that is not this one. */
export type Ownership = 'ours' | 'claimed' | 'brought';

export function tagValue(tags: Tags | undefined, key: string): string | undefined {
  return Object.entries(tags ?? {}).find(([name]) => sameText(name, key))?.[1];
}

export function ownershipOf(tags: Tags | undefined, owner: Owner): Ownership {
  if (tagValue(tags, OWNER_TAG_PREFIX + owner.cluster) !== OWNED) return 'brought';
  const namespace = tagValue(tags, NAMESPACE_TAG);
  return (namespace === undefined ? owner.heir : namespace === owner.namespace) ? 'ours' : 'claimed';
}

export function hasAnyOwner(tags: Tags = {}): boolean {
  return Object.entries(tags).some(([key, value]) => key.toLowerCase().startsWith(OWNER_TAG_PREFIX) && value === OWNED);
}

export function ownerTags({ cluster, namespace }: Owner, role?: string): Tags {
  return {
    ...(role === undefined ? {} : { [ROLE_TAG]: role }),
    [OWNER_TAG_PREFIX + cluster]: OWNED,
    [NAMESPACE_TAG]: namespace,
  };
}

/** The user's tags: what the spec says now, and what it said when they were last applied. */
export interface TagEdit {
  wanted: Tags;
  applied: Tags;
}

export interface TagPatch {
  operation: 'Merge' | 'Delete';
  tags: Tags;
}

/** The next patch that the live tags need. Tags that others put there, and those that prove ownership, stay. */
export function tagPatch(live: Tags | undefined, edit: TagEdit, restore: boolean): TagPatch | undefined {
  const { wanted, applied } = edit;
  const editable = ([key]: [string, string]): boolean =>
    !sameText(key, NAMESPACE_TAG) && !key.toLowerCase().startsWith(OWNER_TAG_PREFIX);
  const changed = Object.entries(wanted)
    .filter(editable)
    .filter(([key, value]) => tagValue(live, key) !== value && (restore || tagValue(applied, key) !== value));
  if (changed.length > 0) return { operation: 'Merge', tags: Object.fromEntries(changed) };
  const dropped = Object.entries(live ?? {})
    .filter(editable)
    .filter(([key]) => tagValue(applied, key) !== undefined && tagValue(wanted, key) === undefined);
  return dropped.length > 0 ? { operation: 'Delete', tags: Object.fromEntries(dropped) } : undefined;
}
