import {
  beside,
  cloneJson,
  Cluster,
  CLUSTER_NAME_LABEL,
  findOwner,
  generationChanged,
  hasAnnotation,
  indexByCluster,
  indexByNamespace,
  indexByReference,
  isInherited,
  labelsChanged,
  Machine,
  referenced,
  watch,
  type Informer,
  type KubeObject,
  type Manager,
  type Mapper,
  type ObjectRef,
  type Run,
  type Watch,
} from '@pentad/shared-runtime';
import { defaultCluster, type FullClusterSpec } from './api/cluster-defaults.ts';
import { NAMESPACED_TAGS_ANNOTATION, type Gates } from './api/names.ts';
import { AzureCluster, AzureMachine } from './api/resources.ts';
import type { Arm } from './arm/arm.ts';
import { sameText } from './arm/id.ts';
import { loadRegion, type Region } from './arm/skus.ts';
import { TimedCache } from './arm/timed-cache.ts';
import { Lanes } from './engine/lanes.ts';
import type { Owner } from './engine/tags.ts';
import { Access, identityRefOf, secretRefOf, type Endpoints } from './identity/access.ts';

export interface Settings {
  gates: Gates;
  endpoints: Endpoints;
  debounceMs: number;
  requeueMs: number;
  timeoutMs: number;
}

/** For errors that nothing but time will fix. Azure counts every request, so the runtime's 5 ms would be too eager. */
export const BACKOFF = { baseMs: 250, maxMs: 300_000 };

const DAY_MS = 86_400_000;

/** What all runs share. */
export class Services {
  readonly manager: Manager;
  readonly settings: Settings;
  readonly access: Access;
  readonly lanes: Lanes;
  readonly clusters: Informer<Cluster>;
  readonly machines: Informer<Machine>;
  readonly azureClusters: Informer<AzureCluster>;
  readonly azureMachines: Informer<AzureMachine>;
  /** The AzureMachines of a Cluster. */
  readonly membersOf: (cluster: ObjectRef) => AzureMachine[];
  readonly #regions: TimedCache<Region>;
  readonly #named: (clusterName: string) => AzureCluster[];

  constructor(manager: Manager, settings: Settings) {
    this.manager = manager;
    this.settings = settings;
    this.access = new Access(manager, settings.endpoints);
    this.lanes = new Lanes(manager.clock);
    this.clusters = manager.informer(Cluster);
    this.machines = manager.informer(Machine);
    this.azureClusters = manager.informer(AzureCluster);
    this.azureMachines = manager.informer(AzureMachine);
    this.membersOf = indexByCluster(this.azureMachines);
    this.#regions = new TimedCache(manager.clock, DAY_MS);
    this.#named = this.azureClusters.index('clusterName', (each) => [clusterNameOf(each)]);
  }

  region(arm: Arm, location: string): Promise<Region> {
    return this.#regions.obtain(arm, location, () => loadRegion(arm, location));
  }

  azureClusterOf(cluster: Cluster): AzureCluster | undefined {
    const [ref] = referenced(cluster, cluster.spec?.infrastructureRef, AzureCluster);
    return ref && this.azureClusters.get(ref);
  }

  /** For a Cluster that may be gone. */
  azureClusterNamed(ref: ObjectRef): AzureCluster | undefined {
    const cluster = this.clusters.get(ref);
    if (cluster) return this.azureClusterOf(cluster);
    return this.#named(ref.name).find(({ metadata }) => metadata.namespace === ref.namespace);
  }

  /** A copy of the spec with its defaults, which the stored one lacks when the webhooks are off. */
  specOf({ spec, metadata }: AzureCluster): FullClusterSpec {
    return defaultCluster(cloneJson(spec), metadata.name, this.settings.gates);
  }

  /** The owner of what a run builds: the cluster itself, or one of its machines. */
  ownerFor(azureCluster: AzureCluster, { mark, inherited, adopting }: Run<KubeObject>['ownership']): Owner {
    const cluster = clusterNameOf(azureCluster);
    // Tags that name no namespace cannot tell namesakes apart, so they go to the oldest.
    const fromGoProvider =
      inherited &&
      !hasAnnotation(azureCluster, NAMESPACED_TAGS_ANNOTATION) &&
      !this.#named(cluster).some((other) => isOlderNamesake(other, azureCluster));
    const namespace = azureCluster.metadata.namespace ?? '';
    return {
      cluster,
      namespace,
      mark,
      adopting,
      acceptsUnmarked: inherited,
      acceptsLegacyTags: fromGoProvider || adopting,
    };
  }

  /** Wakes what `map` names for each cluster whose identity, its Secret or the namespace's labels change. */
  watchCredentials(map: Mapper<AzureCluster>): Watch[] {
    const { identities, namespaces } = this.access;
    const usersOf = indexByReference(this.azureClusters, 'identity', (each) => [identityRefOf(each)]);
    const inNamespace = indexByNamespace(this.azureClusters);
    const readersOf = indexByReference(identities, 'secret', (each) => [secretRefOf(each)]);
    const all = (clusters: AzureCluster[]): (ObjectRef | KubeObject)[] => clusters.flatMap((each) => [...map(each)]);
    const ofIdentity = ({ metadata }: KubeObject): ReturnType<typeof all> => all(usersOf(metadata));
    return [
      watch(identities, ofIdentity, generationChanged),
      watch(namespaces, ({ metadata }) => all(inNamespace(metadata.name)), labelsChanged),
      watch(this.manager.secrets().informer, ({ metadata }) => readersOf(metadata).flatMap(ofIdentity)),
    ];
  }
}

export function clusterNameOf(azureCluster: AzureCluster): string {
  const { labels, name } = azureCluster.metadata;
  return findOwner(azureCluster, Cluster)?.name ?? labels?.[CLUSTER_NAME_LABEL] ?? name;
}

export function clusterRefOf(azureCluster: AzureCluster): ObjectRef {
  return beside(azureCluster, clusterNameOf(azureCluster));
}

/** Whether `other` has the better claim to a resource group whose tags name no namespace. */
export function isOlderNamesake(other: AzureCluster, than: AzureCluster): boolean {
  const age = ({ metadata }: AzureCluster): string => `${metadata.creationTimestamp ?? ''} ${metadata.uid}`;
  return (
    !hasAnnotation(other, NAMESPACED_TAGS_ANNOTATION) &&
    (isInherited(other) ?? other.metadata.finalizers !== undefined) &&
    age(other) < age(than) &&
    sameText(other.spec.subscriptionID, than.spec.subscriptionID) &&
    sameText(other.spec.resourceGroup, than.spec.resourceGroup)
  );
}
