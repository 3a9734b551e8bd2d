import {
  beside,
  changed,
  findCondition,
  findOwner,
  annotationsChanged,
  anyOf,
  generationChanged,
  hasAnnotation,
  indexByNamespace,
  indexByReference,
  isInherited,
  isProtected,
  labelsChanged,
  watch,
  type ChangeFilter,
  type Informer,
  type KubeObject,
  type Manager,
  type Mapper,
  type ObjectRef,
  type Ownership,
  type Watch,
} from '@pentad/shared-runtime';
import { Cluster, CLUSTER_NAME_LABEL, indexByCluster, Machine, referenced } from '@pentad/shared-runtime/cluster-api';
import { cloneJson } from '@pentad/shared-runtime/data';
import { asCluster, defaultControlPlane } from './api/aks-defaults.ts';
import { AzureManagedControlPlane, AzureManagedMachinePool } from './api/aks-resources.ts';
import type { ControlPlaneSpec } from './api/aks-spec.ts';
import { defaultCluster, type FullClusterSpec } from './api/cluster-defaults.ts';
import { NAMESPACED_TAGS_ANNOTATION, OWNERSHIP_CONFIRMED, type Gates } from './api/names.ts';
import { AzureCluster, AzureMachine } from './api/resources.ts';
import type { Arm } from './arm/arm.ts';
import { sameText } from './arm/id.ts';
import { loadRegion, type Region } from './arm/skus.ts';
import { TimedCache } from './arm/timed-cache.ts';
import { Engine } from './engine/engine.ts';
import { Lanes } from './engine/lanes.ts';
import type { Owner } from './engine/tags.ts';
import { Access, identityRefOf, secretRefOf, type Endpoints } from './identity/access.ts';
import { Pools } from './pools/pools.ts';

/** The object that has a cluster's identity and network. */
export type Host = AzureCluster | AzureManagedControlPlane;

const isControlPlane = (host: Host): host is AzureManagedControlPlane => host.kind === AzureManagedControlPlane.kind;

export interface Settings {
  gates: Gates;
  endpoints: Endpoints;
  debounceMs: number;
  requeueMs: number;
  timeoutMs: number;
  aksPreviewVersion: string;
}

/** For errors that nothing but time will fix. Azure counts every request, so the runtime's 5 ms would be too eager. */
export const BACKOFF = { baseMs: 250, maxMs: 300_000 };

const DAY_MS = 86_400_000;

/** What all runs share. */
export class Services {
  readonly manager: Manager;
  readonly settings: Settings;
  readonly access: Access;
  readonly pools: Pools;
  readonly clusters: Informer<Cluster>;
  readonly machines: Informer<Machine>;
  readonly azureClusters: Informer<AzureCluster>;
  readonly azureMachines: Informer<AzureMachine>;
  readonly controlPlanes: Informer<AzureManagedControlPlane>;
  readonly agentPools: Informer<AzureManagedMachinePool>;
  readonly agentPoolsOf: (cluster: ObjectRef) => AzureManagedMachinePool[];
  /** The AzureMachines of a Cluster. */
  readonly membersOf: (cluster: ObjectRef) => AzureMachine[];
  readonly #lanes: Lanes;
  readonly #regions: TimedCache<Region>;
  readonly #named: (clusterName: string) => Host[];

  constructor(manager: Manager, settings: Settings) {
    this.manager = manager;
    this.settings = settings;
    this.access = new Access(manager, settings.endpoints);
    this.#lanes = new Lanes(manager.clock);
    this.pools = new Pools(manager);
    this.clusters = manager.informer(Cluster);
    this.machines = manager.informer(Machine);
    this.azureClusters = manager.informer(AzureCluster);
    this.azureMachines = manager.informer(AzureMachine);
    this.membersOf = indexByCluster(this.azureMachines);
    this.#regions = new TimedCache(manager.clock, DAY_MS);
    this.controlPlanes = manager.informer(AzureManagedControlPlane);
    this.agentPools = manager.informer(AzureManagedMachinePool);
    this.agentPoolsOf = indexByCluster(this.agentPools);
    const byName = (each: Host): string[] => [clusterNameOf(each)];
    const indexes = [this.azureClusters.index('clusterName', byName), this.controlPlanes.index('clusterName', byName)];
    this.#named = (name) => indexes.flatMap<Host>((lookUp) => lookUp(name));
  }

  /** For one controller. All share the lanes. */
  newEngine(): Engine {
    return new Engine({ ...this.settings, clock: this.manager.clock, lanes: this.#lanes });
  }

  region(arm: Arm, location: string): Promise<Region> {
    return this.#regions.obtain(arm, location, () => loadRegion(arm, location, this.manager.jobs));
  }

  azureClusterOf(cluster: Cluster): AzureCluster | undefined {
    const [ref] = referenced(cluster, cluster.spec?.infrastructureRef, AzureCluster);
    return ref && this.azureClusters.get(ref);
  }

  /** For a Cluster that may be gone. */
  azureClusterNamed(ref: ObjectRef): AzureCluster | undefined {
    const host = this.hostNamed(ref);
    return host && isControlPlane(host) ? undefined : host;
  }

  controlPlaneOf(cluster: Cluster): AzureManagedControlPlane | undefined {
    const [ref] = referenced(cluster, cluster.spec?.controlPlaneRef, AzureManagedControlPlane);
    return ref && this.controlPlanes.get(ref);
  }

  hostOf(cluster: Cluster): Host | undefined {
    return this.azureClusterOf(cluster) ?? this.controlPlaneOf(cluster);
  }

  /** For a Cluster that may be gone. */
  hostNamed(ref: ObjectRef): Host | undefined {
    const cluster = this.clusters.get(ref);
    if (cluster) return this.hostOf(cluster);
    return this.#named(ref.name).find(({ metadata }) => metadata.namespace === ref.namespace);
  }

  /** Wakes what `map` names when a host or its credentials change. */
  watchHosts(map: Mapper<Host>, when: ChangeFilter<Host>): Watch[] {
    return [
      watch(this.azureClusters, map, when),
      watch(this.controlPlanes, map, when),
      ...this.watchCredentialsOf(this.azureClusters, map),
      ...this.watchCredentialsOf(this.controlPlanes, map),
    ];
  }

  /** A copy of the spec with its defaults, which the stored one lacks when the webhooks are off. For AKS, as its Nodes see it. */
  specOf(host: Host): FullClusterSpec {
    if (isControlPlane(host)) return asCluster(fullSpecOf(host), 'nodeResourceGroupName');
    return defaultCluster(cloneJson(host.spec), host.metadata.name, this.settings.gates);
  }

  /** The owner of what a run builds: the cluster itself, or one of its machines. */
  ownerFor(host: Host, { mark, inherited, adopting }: Pick<Ownership, 'mark' | 'inherited' | 'adopting'>): Owner {
    const cluster = clusterNameOf(host);
    // Tags that name no namespace cannot tell namesakes apart, so they go to the oldest.
    const fromGoProvider =
      inherited &&
      !hasAnnotation(host, NAMESPACED_TAGS_ANNOTATION) &&
      !this.#named(cluster).some((other) => isOlderNamesake(other, host));
    const namespace = host.metadata.namespace ?? '';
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
  watchCredentialsOf<T extends Host>(hosts: Informer<T>, map: Mapper<T>): Watch[] {
    const { identities, namespaces } = this.access;
    const usersOf = indexByReference(hosts, 'identity', (each) => [identityRefOf(each)]);
    const inNamespace = indexByNamespace(hosts);
    const readersOf = indexByReference(identities, 'secret', (each) => [secretRefOf(each)]);
    const all = (clusters: T[]): (ObjectRef | KubeObject)[] => clusters.flatMap((each) => [...map(each)]);
    const ofIdentity = ({ metadata }: KubeObject): ReturnType<typeof all> => all(usersOf(metadata));
    return [
      watch(identities, ofIdentity, anyOf(generationChanged, annotationsChanged)),
      watch(namespaces, ({ metadata }) => all(inNamespace(metadata.name)), labelsChanged),
      watch(this.manager.secrets().informer, ({ metadata }) => readersOf(metadata).flatMap(ofIdentity)),
    ];
  }
}

/** A copy with its defaults. */
export function fullSpecOf(controlPlane: AzureManagedControlPlane): ControlPlaneSpec {
  return defaultControlPlane(cloneJson(controlPlane.spec), controlPlane.metadata.name, clusterNameOf(controlPlane));
}

/** Whether the host may not own its resources, so that nothing new may be built on them. */
export function isInDoubt(host: Host | undefined): boolean {
  return findCondition(host?.status?.conditions, OWNERSHIP_CONFIRMED)?.status === 'False';
}

/** Passes the changes of a host that matter to its machines and scale sets. */
export const hostChanged = changed<Host>((host) => [
  host.metadata.generation,
  host.status?.ready,
  isProtected(host),
  isInDoubt(host),
]);

export function clusterNameOf(host: KubeObject): string {
  const { labels, name } = host.metadata;
  return findOwner(host, Cluster)?.name ?? labels?.[CLUSTER_NAME_LABEL] ?? name;
}

export function clusterRefOf(host: KubeObject): ObjectRef {
  return beside(host, clusterNameOf(host));
}

/** Whether `other` has the better claim to a resource group whose tags name no namespace. */
export function isOlderNamesake(other: Host, than: Host): boolean {
  const groupOf = (host: Host): string | undefined =>
    isControlPlane(host) ? host.spec.resourceGroupName : host.spec.resourceGroup;
  const age = ({ metadata }: Host): string => `${metadata.creationTimestamp ?? ''} ${metadata.uid}`;
  return (
    !hasAnnotation(other, NAMESPACED_TAGS_ANNOTATION) &&
    (isInherited(other) ?? other.metadata.finalizers !== undefined) &&
    age(other) < age(than) &&
    sameText(other.spec.subscriptionID, than.spec.subscriptionID) &&
    sameText(groupOf(other), groupOf(than))
  );
}
