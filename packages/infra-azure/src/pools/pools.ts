import {
  beside,
  findOwner,
  indexByReference,
  refersTo,
  type Informer,
  type KubeObject,
  type Manager,
  type ObjectRef,
} from '@pentad/shared-runtime';
import {
  Cluster,
  indexByCluster,
  labelledCluster,
  Machine,
  MachinePool,
  ownerOf,
} from '@pentad/shared-runtime/cluster-api';
import { POOL_LABEL } from '../api/names.ts';
import { AzureMachinePool, AzureMachinePoolMachine } from '../api/pool-resources.ts';
import { Reports } from './reports.ts';

/** What the controllers of pools share. Cluster API may run without MachinePools. */
export class Pools {
  readonly machinePools: Informer<MachinePool>;
  readonly scaleSets: Informer<AzureMachinePool>;
  readonly members: Informer<AzureMachinePoolMachine>;
  readonly reports = new Reports();
  readonly machinePoolsOf: (cluster: ObjectRef) => MachinePool[];
  readonly scaleSetsOf: (cluster: ObjectRef) => AzureMachinePool[];
  readonly membersOf: (pool: ObjectRef) => AzureMachinePoolMachine[];
  /** The Machines of a MachinePool's members. */
  readonly machinesOf: (machinePool: ObjectRef) => Machine[];
  readonly #clusters: Informer<Cluster>;
  readonly #machines: Informer<Machine>;

  constructor(manager: Manager) {
    this.#clusters = manager.informer(Cluster);
    this.#machines = manager.informer(Machine);
    this.machinePools = manager.informer(MachinePool, { optional: true });
    this.scaleSets = manager.informer(AzureMachinePool);
    this.members = manager.informer(AzureMachinePoolMachine);
    this.machinePoolsOf = indexByCluster(this.machinePools);
    this.scaleSetsOf = indexByCluster(this.scaleSets);
    this.machinesOf = indexByReference(this.#machines, 'pool', (machine) => {
      const owner = findOwner(machine, MachinePool);
      return owner && refersTo(machine.spec.infrastructureRef, AzureMachinePoolMachine)
        ? [beside(machine, owner.name)]
        : [];
    });
    this.membersOf = indexByReference(this.members, 'pool', (member) => [poolRefOf(member)]);
  }

  /** Cluster API names a member's Machine after it. */
  machineOf(member: AzureMachinePoolMachine): Machine | undefined {
    const machine = this.#machines.get(member.metadata);
    return machine && refersTo(machine.spec.infrastructureRef, AzureMachinePoolMachine) ? machine : undefined;
  }

  /** For the infrastructure of a MachinePool, of any kind. */
  clusterOf(pool: KubeObject): Cluster | undefined {
    const owner = ownerOf(pool, this.machinePools);
    return owner ? this.#clusters.get(beside(pool, owner.spec.clusterName)) : labelledCluster(pool, this.#clusters);
  }
}

export function poolRefOf(member: AzureMachinePoolMachine): ObjectRef {
  return beside(member, member.metadata.labels?.[POOL_LABEL] ?? '');
}
