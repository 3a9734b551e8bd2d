import {
  beside,
  changed,
  isControlPlaneMachine,
  isDeleting,
  isInfrastructureProvisioned,
  keyOf,
  machineSpecOf,
  referenced,
  watch,
  type Cluster,
  type Informer,
  type KubeObject,
  type Machine,
  type Mapper,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import { SECRET_SUFFIXES } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';
import { patchSecretNames } from './patch-secrets.ts';
import type { Owner } from './scope.ts';

const configOf = (owner: Owner): ObjectRef[] =>
  referenced(owner, machineSpecOf(owner).bootstrap.configRef, TalosConfig);

const ownerChanged = changed<Owner>(({ spec, metadata }) => [spec, metadata.labels, metadata.annotations]);

const endpointsChanged = changed<Machine>((machine) => [
  isControlPlaneMachine(machine),
  isDeleting(machine),
  machine.status?.addresses,
]);

const clusterChanged = changed<Cluster>((cluster) => [
  cluster.spec,
  cluster.metadata.annotations,
  isInfrastructureProvisioned(cluster),
]);

export function watchesOf(lookups: Lookups): Watch[] {
  const { machines, pools, clusters, secrets } = lookups;
  const controlPlaneBeside: Mapper<Machine> = (machine) =>
    isControlPlaneMachine(machine)
      ? lookups.controlPlaneOf(beside(machine, machine.spec.clusterName)).flatMap(configOf)
      : [];
  return [
    watch(machines, configOf, ownerChanged),
    watch(machines, controlPlaneBeside, endpointsChanged),
    ...(pools ? [watch(pools, configOf, ownerChanged)] : []),
    watch(clusters, (cluster) => lookups.ownersIn(cluster.metadata).flatMap(configOf), clusterChanged),
    watch(secrets.informer, usersOfOwnSecret(lookups)),
    watch(secrets.informer, usersOfPatchSecret(lookups)),
  ];
}

/** By name, since a Secret that a user made or restored may have neither label nor owner. */
function usersOfOwnSecret(lookups: Lookups): Mapper<KubeObject> {
  return (secret) => {
    const { name } = secret.metadata;
    const suffix = Object.values(SECRET_SUFFIXES).find((candidate) => name.endsWith(candidate));
    if (!suffix) return [];
    const namesake = beside(secret, name.slice(0, -suffix.length));
    const owners =
      suffix === SECRET_SUFFIXES.data
        ? [lookups.machines.get(namesake), lookups.pools?.get(namesake)].filter((owner) => owner !== undefined)
        : lookups.ownersIn(namesake);
    return owners.flatMap(configOf);
  };
}

function usersOfPatchSecret(lookups: Lookups): Mapper<KubeObject> {
  const indexOf = <T extends KubeObject>(informer: Informer<T>): ((secretKey: string) => T[]) =>
    informer.index('patch-secret', (object) => patchSecretNames(object).map((name) => keyOf(beside(object, name))));
  const [configsNaming, clustersNaming] = [indexOf(lookups.configs), indexOf(lookups.clusters)];
  return ({ metadata }) => [
    ...configsNaming(keyOf(metadata)),
    ...clustersNaming(keyOf(metadata)).flatMap((cluster) => lookups.ownersIn(cluster.metadata).flatMap(configOf)),
  ];
}
