import { addressOf } from '../arm/id.ts';
import type { Ledger } from '../engine/ledger.ts';
import type { Tags } from '../engine/resource.ts';
import { hasAnyOwner, ownerTags, type Owner } from '../engine/tags.ts';

/** What all of an object's resources have in common. */
export interface Site {
  owner: Owner;
  location: string;
  extendedLocation?: { name: string; type: 'EdgeZone' };
  /** The user's. */
  tags: Tags;
  ledger: Pick<Ledger, 'has'>;
}

/** Where a resource goes in a plan. */
export interface Place {
  id: string;
  needs: readonly string[];
}

/** The location and tags of a new resource. */
export function basics(site: Site, id: string, role?: string): { location: string; tags: Tags } {
  const name = addressOf(id).name;
  return { location: site.location, tags: { Name: name, ...site.tags, ...ownerTags(site.owner, role) } };
}

/** Whether a resource is one that an old release of the Go provider made, and gave no tags. */
export function isUntaggedLegacy(site: Site, live: { tags?: Tags }): boolean {
  return site.owner.acceptsLegacyTags && !hasAnyOwner(live.tags);
}

export function refTo(id: string | undefined): { id: string } | undefined {
  return id === undefined ? undefined : { id };
}

export function present<T>(...values: (T | undefined | false)[]): T[] {
  return values.filter((value): value is T => value !== undefined && value !== false);
}
