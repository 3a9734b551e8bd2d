import {
  beside,
  changed,
  indexByReference,
  isDeleting,
  watch,
  type KubeObject,
  type Mapper,
  type ObjectRef,
  type Watch,
} from '@pentad/shared-runtime';
import {
  isControlPlaneMachine,
  isInfrastructureProvisioned,
  machineSpecOf,
  referenced,
  type Cluster,
  type Machine,
} from '@pentad/shared-runtime/cluster-api';
import { SECRET_SUFFIXES } from '../api/names.ts';
import { TalosConfig } from '../api/resources.ts';
import type { Lookups } from './lookups.ts';
import { patchSecretNames } from './patch-secrets.ts';
import type { Owner } from './subject.ts';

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
  const secretsOf = (object: KubeObject): ObjectRef[] => patchSecretNames(object).map((name) => beside(object, name));
  const configsNaming = indexByReference(lookups.configs, 'patch-secret', secretsOf);
  const clustersNaming = indexByReference(lookups.clusters, 'patch-secret', secretsOf);
  return ({ metadata }) => [
    ...configsNaming(metadata),
    ...clustersNaming(metadata).flatMap((cluster) => lookups.ownersIn(cluster.metadata).flatMap(configOf)),
  ];
}
