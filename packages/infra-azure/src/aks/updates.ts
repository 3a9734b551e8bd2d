import type { KubeObject } from '@pentad/shared-runtime';
import { isJsonObject, isList, sha256, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { MODEL_ANNOTATION } from '../api/names.ts';
import { sameText } from '../arm/id.ts';
import { readJson, writeJson } from '../engine/annotations.ts';
import type { Wanted } from '../engine/resource.ts';
import type { WireModel } from '../resources/managed-cluster.ts';

const recordSchema = z.record(
  z.string(),
  z.object({
    /** Of the body that was last sent. */
    hash: z.string(),
    /** The fields that differed then, and still do. */
    tried: z.array(z.string()).optional(),
    /** The lists that it filled, which a later body must empty if the spec has dropped them. */
    filled: z.array(z.string()).optional(),
  }),
);
type Entry = z.output<typeof recordSchema>[string];

export interface Upkeep {
  /** Tells it from the object's other resources. */
  key: string;
  /** What the spec says, less the fields that others may set too. A change of it is always sent. */
  fingerprint: unknown;
  filled?: string[];
  body(live: WireModel | undefined, filledBefore: readonly string[]): WireModel;
  /** The mutable fields that differ from the spec. */
  differences(live: WireModel): string[];
}

export type Kept = Pick<Wanted<WireModel>, 'create' | 'update' | 'repair' | 'accepted' | 'unapplied'> & {
  /** Call it after a pass. A resource that we first see is taken to have been sent what the spec says. */
  note(live: WireModel | undefined): void;
};

/** AKS fills in and rewrites much, so a resource is written for an edit, and once for each difference. */
export function keptUp(object: KubeObject, upkeep: Upkeep): Kept {
  const { key, filled } = upkeep;
  const hash = sha256(JSON.stringify(upkeep.fingerprint)).slice(0, 16);
  const all = (): Record<string, Entry> => readJson(object, MODEL_ANNOTATION, recordSchema) ?? {};
  const entry = (): Entry => all()[key] ?? { hash, filled };
  const store = (next: Entry): void => writeJson(object, MODEL_ANNOTATION, { ...all(), [key]: next });
  let sentAgainst: string[] = [];
  const body = (live?: WireModel): WireModel => {
    sentAgainst = live ? upkeep.differences(live) : [];
    return upkeep.body(live, entry().filled ?? []);
  };
  const surviving = (live: WireModel): string[] =>
    upkeep.differences(live).filter((field) => entry().tried?.includes(field));
  return {
    create: () => body(),
    repair: body,
    update: (live) =>
      entry().hash !== hash || upkeep.differences(live).length > surviving(live).length ? body(live) : undefined,
    accepted: () => store({ hash, filled, tried: sentAgainst }),
    unapplied: (live) =>
      surviving(live).length > 0 &&
      `still differs from the spec in ${surviving(live).join(', ')}, although that was sent`,
    note(live) {
      if (live) store({ ...entry(), tried: surviving(live) });
    },
  };
}

/** Whether `live` has all that `wanted` sets. Azure changes the case of IDs and names, and leaves out what is off. */
export function covers(live: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true;
  if (isList(wanted)) {
    const items = isList(live) ? live : [];
    return items.length === wanted.length && wanted.every((item) => items.some((each) => covers(each, item)));
  }
  if (isJsonObject(wanted)) {
    const found = new Map(
      Object.entries(isJsonObject(live) ? live : {}).map(([name, value]) => [name.toLowerCase(), value]),
    );
    return Object.entries(wanted).every(([name, value]) => covers(found.get(name.toLowerCase()), value));
  }
  return typeof wanted === 'string' && typeof live === 'string'
    ? sameText(live, wanted)
    : (live || undefined) === (wanted || undefined);
}

/** Those of these dotted paths at which the resource lacks something of the body. */
export function differingAt(paths: readonly string[], live: WireModel, body: JsonObject): string[] {
  return paths.filter((path) => !covers(valueAt(live.json, path.split('.')), valueAt(body, path.split('.'))));
}
