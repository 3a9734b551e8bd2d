import { sha256 } from '@pentad/shared-runtime/data';
import { MARK_TAG } from '../api/names.ts';
import { addressOf, isInside, oneOf, sameText } from '../arm/id.ts';
import type { Ledger } from './ledger.ts';
import { describe, type Model, type Standing, type Tags, type Wanted } from './resource.ts';
import { hasAnyOwner, isOfCluster, ownershipOf, ownerTags, tagPatch, tagValue } from './tags.ts';
import type { Owner, Ownership, TagEdit, TagPatch } from './tags.ts';

export type Change =
  /** The body is made late, since it may need a read of its own. `adds` is what the write brings into being. */
  | { method: 'PUT'; body: () => Model | Promise<Model>; etag?: string; adds: readonly string[] }
  | { method: 'PATCH'; patch: TagPatch }
  | { method: 'PATCH'; body: () => Model; etag?: string }
  | { method: 'DELETE' };

/** What an object knows of its resources, apart from what Azure says. */
export interface Records {
  owner: Owner;
  ledger: Pick<Ledger, 'has' | 'ids'>;
  /** By lower-case ID, a digest of what the spec said when that part was first found to differ. */
  tolerated: Readonly<Record<string, string>>;
}

/** What follows for one resource from how it was found. */
export interface Decision {
  /** Nothing if it is as it should be. `refuse`: it is another object's. `keep`: it is ours, but still in use. */
  action?: Change | 'wait' | 'refuse' | 'keep';
  /** For the ledger. */
  record?: readonly string[];
  unrecord?: readonly string[];
  /** Replaces the resource's entries in `Records.tolerated`. */
  tolerated?: Record<string, string>;
  /** Where it will go on differing from the spec, for users. */
  notes?: string[];
}

const IN_FLUX = /^(creating|updating|deleting|migrating|accepted)$/i;

export function ownershipFor(wanted: Wanted, live: Model, { owner, ledger }: Omit<Records, 'tolerated'>): Ownership {
  const { tagged, exclusive } = wanted.type;
  if (tagged === 'shared') return isOfCluster(live.tags, owner) ? 'ours' : 'unmanaged';
  const ownership = tagged ? ownershipOf(live.tags, owner) : ledger.has(wanted.id) ? 'ours' : 'unmanaged';
  if (ownership !== 'unmanaged') return ownership;
  if (wanted.owns?.(live)) return 'ours';
  if (!exclusive || !hasAnyOwner(live.tags)) return 'unmanaged';
  return owner.adopting ? 'ours' : owner.acceptsUnmarked ? 'unmanaged' : 'foreign';
}

/** The next write that brings a resource closer to the plan. */
export function decideBuild(wanted: Wanted, live: Model | undefined, records: Records & { tags: TagEdit }): Decision {
  const { type, id, parts = [], inheritedParts = [] } = wanted;
  if (!live) {
    const body = wanted.create?.bind(wanted);
    if (!body) return {};
    return { action: { method: 'PUT', body, adds: [id, ...parts] }, record: wanted.reserved ? [id] : undefined };
  }
  const ownership = ownershipFor(wanted, live, records);
  if (ownership === 'foreign') return { action: 'refuse' };
  const ours = ownership === 'ours';
  const { tolerated, kept } = toleranceOf(wanted, live, { ...records, ours });
  const isPart = oneOf(parts);
  const unapplied = wanted.unapplied?.(live);
  const found = {
    record: ours ? [id, ...parts] : inheritedParts.filter(isPart),
    tolerated: wanted.differences && tolerated,
    notes: [
      ...kept.map((part) => toleranceNote(wanted, part)),
      ...(unapplied ? [`The ${describe(wanted)} ${unapplied}`] : []),
    ],
  };
  if (IN_FLUX.test(live.provisioningState ?? '')) return { ...found, action: 'wait' };

  // A takeover writes nothing only to mark, so the mark goes with the writes that are due anyway.
  const proof = ours && type.tagged === true ? ownerTags(records.owner) : undefined;
  const body = bodyFor(wanted, live, { ours, tolerates: oneOf(kept) });
  if (body) {
    const isPresent = oneOf(type.parts?.(id, live) ?? []);
    const adds = parts.filter((part) => !isPresent(part));
    return {
      ...found,
      action: { method: 'PUT', body: async () => tagged(await body(), proof), etag: live.etag, adds },
    };
  }
  const part = ours ? wanted.patch?.(live) : undefined;
  if (part) {
    return { ...found, action: { method: 'PATCH', body: () => tagged(part, part.tags && proof), etag: live.etag } };
  }
  const unrecord = type.parts && records.ledger.ids.filter((each) => isInside(each, id) && !isPart(each));
  const patch = ours && type.tagged ? patchFor(wanted, live, { ...records, proof }) : undefined;
  return { ...found, unrecord, action: patch && { method: 'PATCH', patch } };
}

/** The next write that takes a resource, or our parts of it, away. */
export function decideRemoval(wanted: Wanted, live: Model | undefined, records: Records): Decision {
  const ownership = live && ownershipFor(wanted, live, records);
  if (live && ownership === 'ours') {
    if (sameText(live.provisioningState, 'Deleting')) return { action: 'wait' };
    return { action: wanted.inUse?.(live) ? 'keep' : { method: 'DELETE' } };
  }
  const released = live && ownership === 'unmanaged' ? wanted.release?.(live) : undefined;
  return { action: released && { method: 'PUT', body: () => released, etag: live?.etag, adds: [] } };
}

function tagged(model: Model, proof: Tags | undefined): Model {
  return proof ? { ...model, tags: { ...model.tags, ...proof } } : model;
}

function bodyFor(wanted: Wanted, live: Model, standing: Standing): (() => Model | Promise<Model>) | undefined {
  const updated = wanted.update?.(live, standing);
  if (updated) return () => updated;
  if (!sameText(live.provisioningState, 'Failed') || wanted.failsThroughChild?.(live)) return undefined;
  if (!standing.ours) throw new Error('It is in the state Failed, and is not ours to repair');
  return () => wanted.repair?.(live) ?? live;
}

function patchFor(
  wanted: Wanted,
  live: Model,
  { owner, tags, proof }: { owner: Owner; tags: TagEdit; proof: Tags | undefined },
): TagPatch | undefined {
  const patch = tagPatch(live.tags, tags, wanted.restoresTags ?? false);
  const lacksMark = proof && tagValue(live.tags, MARK_TAG) !== owner.mark;
  if (lacksMark && patch?.operation === 'Merge') return { ...patch, tags: { ...patch.tags, ...proof } };
  return lacksMark && owner.adopting ? { operation: 'Merge', tags: proof } : patch;
}

/**
 * The Go provider leaves most hand-made changes alone, so one may be years old and deliberate. A part that differs when
 * we first see it stays until the spec is edited there. Once it has agreed with the spec, it is kept that way.
 */
function toleranceOf(
  wanted: Wanted,
  live: Model,
  { ledger, tolerated: before, ours }: Records & { ours: boolean },
): { tolerated: Record<string, string>; kept: string[] } {
  const tolerated: Record<string, string> = {};
  const kept: string[] = [];
  for (const { id, wanted: spec } of wanted.differences?.(live) ?? []) {
    const digest = sha256(JSON.stringify(spec)).slice(0, 12);
    const isFirstSight = !ledger.has(id) && !(ours && ledger.has(wanted.id));
    const entry = before[id.toLowerCase()] ?? (isFirstSight ? digest : undefined);
    if (entry !== undefined) tolerated[id.toLowerCase()] = entry;
    if (entry === digest) kept.push(id);
  }
  return { tolerated, kept };
}

function toleranceNote(wanted: Wanted, part: string): string {
  const subject = part === wanted.id ? 'The' : `${addressOf(part).name} in the`;
  return `${subject} ${describe(wanted)} differs from the spec, and stays as it was found until you edit either`;
}
