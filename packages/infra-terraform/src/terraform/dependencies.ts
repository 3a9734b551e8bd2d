import {
  addFinalizer,
  isConditionTrue,
  isDeleting,
  keyOf,
  READY,
  Waiting,
  type ObjectRef,
} from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import { DEPENDENCY_FINALIZER_PREFIX, REASON } from '../api/names.ts';
import { outputsSecretOf } from '../api/references.ts';
import { resolve, type Terraform } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';
import { retryDelayMs } from './schedule.ts';

const MAX_FINALIZER_LENGTH = 63;

export function requireDependencies(object: Terraform, revision: string, lookups: Lookups): void {
  const isInCycle = ancestorsOf(object, lookups).has(keyOf(object.metadata));
  for (const ref of dependenciesByKey(object, lookups).values()) {
    const problem = problemOf({ object, revision, isInCycle }, ref, lookups);
    if (problem === undefined) continue;
    const message = `The dependency ${keyOf(ref)} ${problem}`;
    throw new Waiting(REASON.dependencyNotReady, message, { retryAfterMs: retryDelayMs(object.spec) });
  }
}

function problemOf(
  { object, revision, isInCycle }: { object: Terraform; revision: string; isInCycle: boolean },
  ref: ObjectRef,
  lookups: Lookups,
): string | undefined {
  const dependency = lookups.objects.get(ref);
  if (!dependency) return 'does not exist: create it, or correct spec.dependsOn';
  if (isInCycle && ancestorsOf(dependency, lookups).has(keyOf(object.metadata))) {
    return 'depends on this object: break the cycle';
  }
  const { metadata, status = {} } = dependency;
  const isReady = status.observedGeneration === metadata.generation && isConditionTrue(status.conditions, READY);
  if (!isReady) return 'is not ready';
  const sourceOf = (each: Terraform): string =>
    `${each.spec.sourceRef.kind} ${keyOf(resolve(each, each.spec.sourceRef))}`;
  const isBehind = revision !== status.lastAppliedRevision && revision !== status.lastPlannedRevision;
  if (isBehind && sourceOf(dependency) === sourceOf(object)) return `has not reached the revision ${revision}`;
  const secret = outputsSecretOf(dependency);
  return secret && !lookups.data.Secret.get(secret) ? `has not written the Secret ${secret.name}` : undefined;
}

function dependenciesByKey(object: Terraform, lookups: Lookups): Map<string, ObjectRef> {
  return new Map(lookups.dependenciesOf(object).map((ref) => [keyOf(ref), ref]));
}

/** The keys of all that an object depends on, however indirectly. */
export function ancestorsOf(object: Terraform, lookups: Lookups): Set<string> {
  const found = dependenciesByKey(object, lookups);
  for (const ref of found.values()) {
    const next = lookups.objects.get(ref);
    for (const further of next ? lookups.dependenciesOf(next) : []) found.set(keyOf(further), further);
  }
  return new Set(found.keys());
}

/** Those that must be deleted first. In a cycle none can be, so none has to. */
export function blockingDependants(object: Terraform, lookups: Lookups): Terraform[] {
  const ancestors = ancestorsOf(object, lookups);
  return lookups.dependantsOf(object.metadata).filter(({ metadata }) => !ancestors.has(keyOf(metadata)));
}

/** The plain name where that is valid and cannot be mistaken, and else one with a hash. */
function finalizerFor(dependant: ObjectRef, dependency: ObjectRef): string {
  const plain = DEPENDENCY_FINALIZER_PREFIX + dependant.name;
  if (dependant.namespace === dependency.namespace && plain.length <= MAX_FINALIZER_LENGTH) return plain;
  return `${plain.slice(0, MAX_FINALIZER_LENGTH - 9)}-${sha256(keyOf(dependant)).slice(0, 8)}`;
}

/** Gives the object one finalizer for each live dependant, and no others of that sort. */
export function syncDependantFinalizers(object: Terraform, lookups: Lookups): void {
  const { metadata } = object;
  const wanted = blockingDependants(object, lookups).map((dependant) => finalizerFor(dependant.metadata, metadata));
  metadata.finalizers &&= metadata.finalizers.filter(
    (name) => !name.startsWith(DEPENDENCY_FINALIZER_PREFIX) || wanted.includes(name),
  );
  if (!isDeleting(object)) for (const name of wanted) addFinalizer(object, name);
}
