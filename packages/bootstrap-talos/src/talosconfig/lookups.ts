import {
  beside,
  findOwner,
  indexByReference,
  Waiting,
  type Informer,
  type KubeObject,
  type Manager,
  type ObjectRef,
  type SecretReader,
} from '@pentad/shared-runtime';
import {
  Cluster,
  indexByCluster,
  isControlPlaneMachine,
  labelledCluster,
  Machine,
  MachinePool,
  ownerOf,
  waitingForOwner,
} from '@pentad/shared-runtime/cluster-api';
import { sortedBy } from '@pentad/shared-runtime/data';
import { TalosConfig } from '../api/resources.ts';
import type { ConfigFacts } from '../talos/index.ts';
import { DATA_SECRET_CONDITIONS } from './conditions.ts';
import type { Owner, Subject } from './subject.ts';

/** The cached objects, and the ways from one to another. */
export class Lookups {
  readonly configs: Informer<TalosConfig>;
  readonly clusters: Informer<Cluster>;
  readonly machines: Informer<Machine>;
  /** Absent when the MachinePool gate is off. */
  readonly pools: Informer<MachinePool> | undefined;
  readonly secrets: SecretReader;
  /** What each data Secret holds, so that a control plane's configs do not all read each other's again. */
  readonly facts = new WeakMap<KubeObject, ConfigFacts>();
  readonly #machinesOf: (cluster: ObjectRef) => Machine[];
  readonly #poolsOf: (cluster: ObjectRef) => MachinePool[];
  readonly #controlPlaneOf: (cluster: ObjectRef) => Machine[];

  constructor(manager: Manager, { machinePools }: { machinePools: boolean }) {
    this.configs = manager.informer(TalosConfig);
    this.clusters = manager.informer(Cluster);
    this.machines = manager.informer(Machine);
    this.pools = machinePools ? manager.informer(MachinePool, { optional: true }) : undefined;
    this.secrets = manager.secrets();
    this.#machinesOf = indexByCluster(this.machines);
    this.#poolsOf = this.pools ? indexByCluster(this.pools) : () => [];
    this.#controlPlaneOf = indexByReference(this.machines, 'control-plane', (machine) =>
      isControlPlaneMachine(machine) ? [beside(machine, machine.spec.clusterName)] : [],
    );
  }

  ownersIn(cluster: ObjectRef): Owner[] {
    return [...this.#machinesOf(cluster), ...this.#poolsOf(cluster)];
  }

  /** By name, so that every config of the cluster sees the same order. */
  controlPlaneOf(cluster: ObjectRef): Machine[] {
    return sortedBy(this.#controlPlaneOf(cluster), ({ metadata }) => metadata.name);
  }

  clusterOf(config: TalosConfig): Cluster | undefined {
    const owner = this.#ownerOf(config);
    return owner ? this.clusters.get(beside(owner, owner.spec.clusterName)) : labelledCluster(config, this.clusters);
  }

  /** The config with its owner and its Cluster, or the wait for whichever is missing. */
  subjectOf(config: TalosConfig): Subject | Waiting {
    const options = { conditions: DATA_SECRET_CONDITIONS };
    const owner = this.#ownerOf(config);
    if (!owner && !this.pools && findOwner(config, MachinePool)) {
      const message = 'Its owner is a MachinePool: start the provider with --feature-gates=MachinePool=true';
      return new Waiting('MachinePoolsDisabled', message, { ...options, severity: 'Warning' });
    }
    if (!owner) return waitingForOwner(config, [Machine, MachinePool], options);
    const cluster = this.clusterOf(config);
    if (cluster) return { config, owner, cluster };
    const message = `Waiting for Cluster ${owner.spec.clusterName}, which ${owner.kind} ${owner.metadata.name} names`;
    return new Waiting('WaitingForCluster', message, options);
  }

  #ownerOf(config: TalosConfig): Owner | undefined {
    return ownerOf(config, this.machines) ?? (this.pools && ownerOf(config, this.pools));
  }
}
