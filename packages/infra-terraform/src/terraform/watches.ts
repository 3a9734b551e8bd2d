import {
  changed,
  findCondition,
  indexByReference,
  READY,
  watch,
  type KubeObject,
  type Mapper,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import { inputsOf } from '../api/references.ts';
import { resolve, type Terraform } from '../api/resources.ts';
import type { Source } from '../flux/sources.ts';
import { ancestorsOf } from './dependencies.ts';
import type { Lookups } from './lookups.ts';

const revisionChanged = changed<Source>(({ status }) => status?.artifact?.revision);

const readinessChanged = changed<Terraform>(({ metadata, status }) => [
  metadata.generation,
  status?.observedGeneration,
  findCondition(status?.conditions, READY)?.status,
  status?.lastAppliedRevision,
  status?.lastPlannedRevision,
]);

/** Wakes the dependencies of an object that comes, goes, or changes what it depends on. */
export function dependantWatch(lookups: Lookups): Watch {
  const dependsOnChanged = changed<Terraform>(({ spec }) => spec.dependsOn);
  return watch(lookups.objects, (object) => lookups.dependenciesOf(object), dependsOnChanged);
}

export function watchesOf(lookups: Lookups): Watch[] {
  const { objects, sources, data } = lookups;
  const usersOf = (index: string, refsOf: (object: Terraform) => ObjectRef[]): ((of: KubeObject) => Terraform[]) => {
    const find = indexByReference(objects, index, refsOf);
    return ({ metadata }) => find(metadata);
  };
  const withDependants: Mapper<KubeObject> = ({ metadata }) =>
    lookups.writersOf(metadata).flatMap((writer) => [writer, ...lookups.dependantsOf(writer.metadata)]);
  const waitingForState: Mapper<KubeObject> = (secret) =>
    lookups
      .stateUsersOf(secret)
      .filter(({ status }) => findCondition(status?.conditions, READY)?.reason === REASON.stateEmptied);
  const sourceWatches = Object.entries(sources).map(([kind, informer]) => {
    const users = usersOf(kind, (object) =>
      object.spec.sourceRef.kind === kind ? [resolve(object, object.spec.sourceRef)] : [],
    );
    return watch(informer, (source) => dependenciesFirst(users(source), lookups), revisionChanged);
  });
  return [
    ...sourceWatches,
    watch(
      data.Secret,
      usersOf('secret', (object) => inputsOf(object, 'Secret')),
    ),
    watch(
      data.ConfigMap,
      usersOf('config-map', (object) => inputsOf(object, 'ConfigMap')),
    ),
    watch(data.Secret, withDependants),
    watch(data.Secret, waitingForState),
    watch(objects, ({ metadata }) => lookups.dependantsOf(metadata), readinessChanged),
    dependantWatch(lookups),
  ];
}

/** An object has more ancestors than any of its dependencies, unless they form a cycle, which drops nobody. */
function dependenciesFirst(batch: Terraform[], lookups: Lookups): Terraform[] {
  return batch
    .map((object) => ({ object, depth: ancestorsOf(object, lookups).size }))
    .sort((a, b) => a.depth - b.depth)
    .map(({ object }) => object);
}
