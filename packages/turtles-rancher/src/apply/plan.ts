import type { Kind, KubeObject } from '@pentad/shared-runtime';
import { PROVIDER_LABEL } from '../api/names.ts';
import type { Manifest } from '../render/manifest.ts';
import { holdsUsersData } from '../render/users-data.ts';
import { sparingPods } from './fields.ts';
import type { Entry } from './inventory.ts';

/** One object to apply. */
export interface Planned {
  kind: Kind;
  object: Manifest;
  live: KubeObject | undefined;
  /** The digest of the object as it was rendered. */
  sent: string;
}

export interface Observed extends Planned {
  entry: Entry | undefined;
  /** It renders as it was applied, and nobody has changed it since. It is then not read. */
  isIntact: boolean;
}

export interface Claimant {
  label: string;
  otherLabels: readonly string[];
  adopting: boolean;
}

export interface Plan {
  unchanged: Entry[];
  changes: Planned[];
  /** The labels of other providers that hold objects of this bundle. */
  sharedWith: string[];
  /** Namesakes that someone else has made. To apply them would overwrite them, and one day delete them. */
  foreign: KubeObject[];
}

export function planChanges(observed: readonly Observed[], { label, otherLabels, adopting }: Claimant): Plan {
  const plan: Plan = { unchanged: [], changes: [], sharedWith: [], foreign: [] };
  for (const { entry, isIntact, kind, object, live, sent } of observed) {
    const holder = live?.metadata.labels?.[PROVIDER_LABEL];
    const isOwn = holder === label || entry !== undefined || adopting;
    if (entry && isIntact) plan.unchanged.push(entry);
    // Some projects ship one object in several bundles. Two providers would take it from each other for ever.
    else if (holder && holder !== label && otherLabels.includes(holder)) plan.sharedWith.push(holder);
    // What holds users' data outlives each provider, so the next one must be able to take it up.
    else if (live && !isOwn && !holdsUsersData(object)) plan.foreign.push(live);
    else plan.changes.push({ kind, live, sent, object: sparingPods(object, live) });
  }
  return { ...plan, sharedWith: [...new Set(plan.sharedWith)] };
}
