import * as z from 'zod';
import { groupOf } from '../api/kind.ts';
import { keyOf, type KubeObject } from '../api/object.ts';
import { sha256 } from '../base/bytes.ts';
import { tryParseJson } from '../base/json.ts';
import { OWNER_ANNOTATION } from './names.ts';

const recordSchema = z.object({
  /** The UID that the object first had. It is the same again if the record is lost, as when etcd goes back. */
  id: z.string(),
  /** A digest of kind, namespace and name, which a search and replace in a copy leaves as it is. */
  subject: z.string(),
  /** The management cluster on which the object may change and delete things. */
  cluster: z.string(),
  inherited: z.boolean().optional(),
  /** When the object was paused, and so offered to another management cluster. */
  pausedAt: z.string().optional(),
});

export type OwnerRecord = z.output<typeof recordSchema>;

/** A move follows its pause within minutes. What comes later is more likely a backup. */
const HAND_OVER_MS = 3_600_000;

function subjectOf({ apiVersion, kind, metadata }: KubeObject): string {
  return sha256(`${groupOf(apiVersion)}/${kind}/${keyOf(metadata)}`).slice(0, 16);
}

function storedRecord(object: KubeObject): OwnerRecord | undefined {
  return recordSchema.safeParse(tryParseJson(object.metadata.annotations?.[OWNER_ANNOTATION] ?? '')).data;
}

/** The subject is part of it, so a record that is forged for another namespace gives another mark. */
export function markFor({ id, subject }: OwnerRecord): string {
  return sha256(`${id} ${subject}`).slice(0, 32);
}

/** The mark of any object, once its controller has seen it. A copy that it has yet to see has none. */
export function markOf(object: KubeObject): string | undefined {
  const record = storedRecord(object);
  return record?.subject === subjectOf(object) ? markFor(record) : undefined;
}

/** Whether a controller that left no marks built the object. Nothing until its own controller has seen it. */
export function isInherited(object: KubeObject): boolean | undefined {
  const record = storedRecord(object);
  return record && record.subject === subjectOf(object) && record.inherited === true;
}

export interface Sighting {
  cluster: string;
  /** Whether a controller that kept no record has worked on the object. */
  builtBefore: boolean;
  adopting: boolean;
}

export interface Identification {
  record: OwnerRecord;
  /** `copy`: it came with another object's record. `new`: it came with none. */
  origin: 'new' | 'copy' | 'known';
}

/** Works out which object this is, from the record that it carries and where it is seen. */
export function identify(object: KubeObject, { cluster, builtBefore, adopting }: Sighting): Identification {
  const stored = storedRecord(object);
  const fresh = { id: object.metadata.uid, subject: subjectOf(object), cluster };
  if (!stored) return { origin: 'new', record: { ...fresh, inherited: builtBefore || undefined } };
  if (stored.subject !== fresh.subject) return { origin: 'copy', record: fresh };
  if (adopting) return { origin: 'known', record: { ...fresh, inherited: stored.inherited } };
  const sincePauseMs = Date.parse(object.metadata.creationTimestamp ?? '') - Date.parse(stored.pausedAt ?? '');
  const isMoved = stored.cluster !== cluster && Math.abs(sincePauseMs) <= HAND_OVER_MS;
  return { origin: 'known', record: isMoved ? { ...stored, cluster, pausedAt: undefined } : stored };
}
