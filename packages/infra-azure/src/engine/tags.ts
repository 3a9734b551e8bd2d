import { MARK_TAG, NAMESPACE_TAG, OWNED, OWNER_TAG_PREFIX, ROLE_TAG } from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import type { Tags } from './resource.ts';

/** The object that resources are made for, and its cluster. */
export interface Owner {
  cluster: string;
  namespace: string;
  mark: string;
  /** It was built before there were marks, so what has its cluster's name and namespace but no mark is its own. */
  acceptsUnmarked: boolean;
  /** It comes from the Go provider, whose tags name no namespace either, and whose old releases left some out. */
  acceptsLegacyTags: boolean;
  /** A person has told it to take what is tagged for a cluster of its name, whatever the mark. */
  adopting: boolean;
}

/** `foreign` is another object's, and must not be used. `unmanaged` is used as it is, and never deleted. */
export type Ownership = 'ours' | 'foreign' | 'unmanaged';

export function tagValue(tags: Tags | undefined, key: string): string | undefined {
  return Object.entries(tags ?? {}).find(([name]) => sameText(name, key))?.[1];
}

export function ownershipOf(tags: Tags | undefined, owner: Owner): Ownership {
  if (tagValue(tags, OWNER_TAG_PREFIX + owner.cluster) !== OWNED) return 'unmanaged';
  const [mark, namespace] = [tagValue(tags, MARK_TAG), tagValue(tags, NAMESPACE_TAG)];
  if (owner.adopting || mark === owner.mark) return 'ours';
  if (mark !== undefined) return 'foreign';
  const accepted =
    namespace === undefined ? owner.acceptsLegacyTags : owner.acceptsUnmarked && namespace === owner.namespace;
  return accepted ? 'ours' : 'foreign';
}

/** Whether it was made for the cluster or for any of its machines, which is no proof for a single one of them. */
export function isOfCluster(tags: Tags | undefined, { cluster, namespace }: Owner): boolean {
  return (
    tagValue(tags, OWNER_TAG_PREFIX + cluster) === OWNED && (tagValue(tags, NAMESPACE_TAG) ?? namespace) === namespace
  );
}

export function hasAnyOwner(tags: Tags = {}): boolean {
  return Object.entries(tags).some(([key, value]) => key.toLowerCase().startsWith(OWNER_TAG_PREFIX) && value === OWNED);
}

export function ownerTags({ cluster, namespace, mark }: Owner, role?: string): Tags {
  return {
    ...(role === undefined ? {} : { [ROLE_TAG]: role }),
    [OWNER_TAG_PREFIX + cluster]: OWNED,
    [NAMESPACE_TAG]: namespace,
    [MARK_TAG]: mark,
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
    !sameText(key, NAMESPACE_TAG) && !sameText(key, MARK_TAG) && !key.toLowerCase().startsWith(OWNER_TAG_PREFIX);
  const changed = Object.entries(wanted)
    .filter(editable)
    .filter(([key, value]) => tagValue(live, key) !== value && (restore || tagValue(applied, key) !== value));
  if (changed.length > 0) return { operation: 'Merge', tags: Object.fromEntries(changed) };
  const dropped = Object.entries(live ?? {})
    .filter(editable)
    .filter(([key]) => tagValue(applied, key) !== undefined && tagValue(wanted, key) === undefined);
  return dropped.length > 0 ? { operation: 'Delete', tags: Object.fromEntries(dropped) } : undefined;
}
