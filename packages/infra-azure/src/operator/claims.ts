import {
  controllerOf,
  findCondition,
  groupOf,
  stringMap,
  type Condition,
  type KubeObject,
  type Ownership,
} from '@pentad/shared-runtime';
import { isList, valueAt } from '@pentad/shared-runtime/data';
import { MARK_TAG, MODEL_ANNOTATION } from '../api/names.ts';
import { POLICY_ANNOTATION, policyOf } from '../cluster/service-operator.ts';
import { tagValue } from '../engine/tags.ts';
import type { Manifest } from './manifests.ts';

// The operator overwrites and deletes whatever has the name. So each object starts as a probe, which only reads.

/** Starts the hash of an object that is a probe. */
export const PROBE = 'probe ';
/** In place of the hash, on an object whose policy we have set to `skip`. */
export const SUSPENDED = 'paused';

const TAGGED =
  /^(ResourceGroup|ManagedCluster|ManagedClustersAgentPool|VirtualNetwork|NatGateway|PrivateEndpoint|BastionHost|PrivateLinkService)$/;

export const hashOf = (object: KubeObject | undefined): string | undefined =>
  object?.metadata.annotations?.[MODEL_ANNOTATION];

export const isProbe = (object: KubeObject | undefined): boolean => hashOf(object)?.startsWith(PROBE) ?? false;

/** Its entry in the holder's ledger. */
export const entryOf = ({ apiVersion, kind, metadata }: Manifest | KubeObject): string =>
  `${groupOf(apiVersion)}/${kind}/${metadata.name}`;

export const takesTags = ({ kind, spec }: Manifest): boolean => TAGGED.test(kind) || spec?.tags !== undefined;

export function markIn(object: KubeObject | undefined, part: 'spec' | 'status'): string | undefined {
  return tagValue(stringMap().safeParse(valueAt(object, [part, 'tags'])).data, MARK_TAG);
}

/** What the operator last said of the object, perhaps before an edit. */
export function lastReadinessOf(object: KubeObject): Condition | undefined {
  const conditions = valueAt(object, ['status', 'conditions']);
  return findCondition(isList(conditions) ? (conditions as Condition[]) : [], 'Ready');
}

/** What the operator says of the object as it is now. */
export function readinessOf(object: KubeObject): Condition | undefined {
  const ready = lastReadinessOf(object);
  return ready?.observedGeneration === object.metadata.generation ? ready : undefined;
}

export interface Claimant {
  uid: string;
  ownership: Pick<Ownership, 'mark' | 'inherited' | 'adopting'>;
  /** Whether its ledger has the manifest. */
  recorded: boolean;
}

/** `taken`: the object is another's. `borrowed`: its manifest asks only to read. `unproven`: Azure must be asked. */
export function standingOf(
  manifest: Manifest,
  live: KubeObject | undefined,
  { uid, ownership: { inherited, adopting }, recorded }: Claimant,
): 'taken' | 'borrowed' | 'unproven' | 'ours' {
  const controller = live && controllerOf(live);
  const mayControl = controller ? controller.uid === uid : !live || isProbe(live) || recorded || inherited;
  if (!mayControl && !adopting) return 'taken';
  if (manifest.metadata.annotations?.[POLICY_ANNOTATION] === 'skip') return 'borrowed';
  if (!live || isProbe(live)) return 'unproven';
  const wasBorrowed = policyOf(live) === 'skip' && ![undefined, SUSPENDED].includes(hashOf(live));
  return wasBorrowed && !recorded ? 'unproven' : 'ours';
}

/** What a probe has found in Azure, once it has. */
export function findingOf(
  manifest: Manifest,
  probe: KubeObject,
  { ownership, recorded }: Claimant,
): 'absent' | 'ours' | 'foreign' | undefined {
  const ready = readinessOf(probe);
  if (ready?.reason === 'AzureResourceNotFound') return 'absent';
  if (ready?.status !== 'True') return undefined;
  const mark = markIn(probe, 'status');
  const isOurs = mark ? mark === ownership.mark : recorded && (ownership.inherited || !takesTags(manifest));
  return isOurs || ownership.adopting ? 'ours' : 'foreign';
}
