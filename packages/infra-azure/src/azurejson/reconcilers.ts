import {
  beside,
  changed,
  findOwner,
  generationChanged,
  indexByReference,
  pauseReason,
  Stalled,
  step,
  watch,
  type KubeObject,
  type ObjectRef,
  type Reconciler,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import {
  CLONED_FROM_GROUP_KIND_ANNOTATION,
  Cluster,
  labelledCluster,
  ownerOf,
} from '@pentad/shared-runtime/cluster-api';
import { GROUP } from '../api/names.ts';
import type { AzureMachinePool } from '../api/pool-resources.ts';
import { asMachine } from '../api/pool-rules.ts';
import { AzureMachineTemplate, type AzureCluster, type AzureMachine } from '../api/resources.ts';
import { isWindows } from '../vm/names.ts';
import { BACKOFF, clusterRefOf, type Host, type Services } from '../services.ts';
import { ConfigSecrets, SECRET_SUFFIX } from './secret.ts';

/** Not all annotations, since the records among them change with each write to Azure. */
function standingOf(object: KubeObject): unknown[] {
  const { labels, annotations, ownerReferences } = object.metadata;
  return [labels, ownerReferences, annotations?.[CLONED_FROM_GROUP_KIND_ANNOTATION], pauseReason(object, undefined)];
}

/** What an `azure.json` depends on. `membersOf` gives the objects that have one, for a Cluster. */
function watchesOf(services: Services, membersOf: (cluster: ObjectRef) => KubeObject[]): Watch[] {
  const ofAzureCluster = (host: Host): KubeObject[] => membersOf(clusterRefOf(host));
  return [
    watch(
      services.clusters,
      ({ metadata }) => membersOf(metadata),
      changed(({ spec }) => [spec?.paused, spec?.infrastructureRef]),
    ),
    watch(services.manager.secrets().informer, (secret) => {
      const { name } = secret.metadata;
      return name.endsWith(SECRET_SUFFIX) ? [beside(secret, name.slice(0, -SECRET_SUFFIX.length))] : [];
    }),
    ...services.watchHosts(ofAzureCluster, generationChanged),
  ];
}

/** Gives each template that a Cluster owns its `azure.json` and its capacity. */
export function machineTemplateReconciler(services: Services, concurrency: number): Reconciler<AzureMachineTemplate> {
  const { manager, clusters } = services;
  const secrets = new ConfigSecrets(services);
  const templates = manager.informer(AzureMachineTemplate);
  const ownedBy = indexByReference(templates, 'owner', (template) => {
    const owner = findOwner(template, Cluster);
    return owner ? [beside(template, owner.name)] : [];
  });
  return {
    for: templates,
    watches: watchesOf(services, ownedBy),
    paused: (template) => pauseReason(template, ownerOf(template, clusters)),
    async reconcile(run) {
      const cluster = ownerOf(run.object, clusters);
      const azureCluster = cluster && services.azureClusterOf(cluster);
      if (!azureCluster) return;
      const { spec } = run.object.spec.template;
      // Neither needs the other. A ClusterClass may leave the size to its patches.
      const results = await Promise.allSettled([
        secrets.ensure(run, { spec, cluster, azureCluster }),
        spec.vmSize && step({ reason: 'CapacityUnknown' }, () => publishCapacity(services, run, azureCluster)),
      ]);
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    },
    concurrency,
    backoff: BACKOFF,
  };
}

async function publishCapacity(
  services: Services,
  run: Run<AzureMachineTemplate>,
  cluster: AzureCluster,
): Promise<void> {
  const { spec } = run.object.spec.template;
  const { location } = cluster.spec;
  const { arm } = await services.access.grant(cluster);
  const size = (await services.region(arm, location)).sizes.get(spec.vmSize.toLowerCase());
  if (!size) throw new Stalled('CapacityUnknown', `There is no VM size ${spec.vmSize} in ${location}`);
  const { cpus, memoryGb, arm64 } = size;
  const memory = Number.isInteger(memoryGb) ? `${memoryGb}Gi` : `${Math.floor(memoryGb * 1024)}Mi`;
  run.object.status = {
    capacity: { ...run.object.status?.capacity, cpu: String(cpus), memory },
    nodeInfo: { architecture: arm64 ? 'arm64' : 'amd64', operatingSystem: isWindows(spec) ? 'windows' : 'linux' },
  };
}

/** Gives its own `azure.json` to each machine that has no template to get one from. */
export function machineSecretReconciler(services: Services, concurrency: number): Reconciler<AzureMachine> {
  const { azureMachines, clusters } = services;
  const secrets = new ConfigSecrets(services);
  return {
    for: azureMachines,
    name: 'azurejsonmachine',
    when: changed(standingOf),
    watches: watchesOf(services, services.membersOf),
    ignore: ({ metadata }) =>
      metadata.annotations?.[CLONED_FROM_GROUP_KIND_ANNOTATION] === `AzureMachineTemplate.${GROUP}`,
    paused: (machine) => pauseReason(machine, labelledCluster(machine, clusters)),
    async reconcile(run) {
      const cluster = labelledCluster(run.object, clusters);
      const azureCluster = cluster && services.azureClusterOf(cluster);
      if (azureCluster) await secrets.ensure(run, { spec: run.object.spec, cluster, azureCluster });
    },
    concurrency,
    backoff: BACKOFF,
  };
}

export function poolSecretReconciler(services: Services, concurrency: number): Reconciler<AzureMachinePool> {
  const { pools } = services;
  const secrets = new ConfigSecrets(services);
  return {
    for: pools.scaleSets,
    name: 'azurejsonmachinepool',
    when: changed((pool) => [standingOf(pool), pool.spec.identity, pool.spec.userAssignedIdentities]),
    watches: watchesOf(services, pools.scaleSetsOf),
    paused: (pool) => pauseReason(pool, pools.clusterOf(pool)),
    async reconcile(run) {
      const cluster = pools.clusterOf(run.object);
      const azureCluster = cluster && services.hostOf(cluster);
      if (azureCluster) await secrets.ensure(run, { spec: asMachine(run.object.spec), cluster, azureCluster });
    },
    concurrency,
    backoff: BACKOFF,
  };
}
