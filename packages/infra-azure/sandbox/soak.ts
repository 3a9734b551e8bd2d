import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from '@pentad/shared-runtime';
import { Cluster, Machine, MachinePool } from '@pentad/shared-runtime/cluster-api';
import type { AzureSimulator, Fault } from '@pentad/simulator-azure';
import type { Check, SoakContext, WorkloadFactory } from '@pentad/soak';
import { AzureManagedCluster, AzureManagedControlPlane, AzureManagedMachinePool } from '../src/api/aks-resources.ts';
import { AzureMachinePool } from '../src/api/pool-resources.ts';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { accidents } from './accidents.ts';
import { BOOTSTRAP_DATA, Fleet, LOCATION, machineName, PASSWORD, referenceTo } from './fleet.ts';
import type { AzureServices } from './setup.ts';
import { operatorClusters } from './soak-operator.ts';

const FAULTS: Fault[] = [
  { refuse: { status: 429, code: 'TooManyRequests', retryAfterMs: 1000 } },
  { refuse: { status: 409, code: 'AnotherOperationInProgress' } },
  { refuse: { status: 403, code: 'AuthorizationFailed' } },
  { refuse: { status: 503, code: 'ServiceUnavailable' } },
  { failOperation: 'InternalServerError' },
  { delayMs: 2000 },
  { loseReply: true },
];
const BROUGHT = '/subscriptions/brought/resourceGroups/brought';
const FOREIGN_ADDRESS = `${BROUGHT}/providers/Microsoft.Network/publicIPAddresses/foreign`;

interface Unit {
  group: string;
  /** The value of its one tag. */
  edition: number;
  /** The index of its only worker. */
  worker: number;
  /** Those of its pool. */
  replicas: number;
  aks: boolean;
}
type Units = Map<string, Unit>;

/**
 * A unit is a cluster of two machines and a scale set, or an AKS cluster with one pool, in a group of its own or a brought
 * one. A change retags it, scales its pool or replaces its worker. An AKS cluster has a twin that Azure Service Operator builds.
 */
export const soak: WorkloadFactory<AzureServices> = async (context) => {
  const { namespace, services, random } = context;
  const [{ client }, { azure }] = [context.sandbox, services];
  const fleet = await Fleet.start(client, namespace);
  // The soak edits a pool far more often than Azure allows for a single resource.
  azure.configure({ limitsResources: false });
  const units: Units = new Map();
  const pendingFaults: (() => void)[] = [];
  const twins = await operatorClusters(context);

  return {
    capacity: 3,
    kinds: [AzureManagedCluster, ...accidents.kinds],
    args: ['--reconciler-requeue=2s', '--debouncing-timer=2s'],
    async create(name) {
      const home = random.pick([name, 'brought']);
      // The first has machines, which the checks' own tests need. One of the others is AKS.
      const aks = units.size > 0 && ![...units.values()].some((unit) => unit.aks);
      units.set(name, {
        group: `/subscriptions/${home}/resourceGroups/${home}`,
        edition: 0,
        worker: 1,
        replicas: 1,
        aks,
      });
      if (aks) {
        await twins.create(name);
        await fleet.addAks(name, { subscriptionID: home, resourceGroupName: home, additionalTags: { edition: '0' } });
        await client.create(AzureManagedCluster, { metadata: { namespace, name: `${name}-infra` }, spec: {} });
        const infrastructureRef = referenceTo(AzureManagedCluster, `${name}-infra`);
        return client.patch(Cluster, { namespace, name }, { spec: { infrastructureRef } });
      }
      await fleet.addCluster(name, { subscriptionID: home, resourceGroup: home, additionalTags: { edition: '0' } });
      await Promise.all([0, 1].map((index) => fleet.addMachine(name, index)));
      return fleet.addPool(name, `${name}-pool`, 1);
    },
    async change(name) {
      const unit = units.get(name) as Unit;
      if (unit.aks) await twins.change(name);
      const choice = random.below(unit.aks ? 2 : 3);
      if (choice === 0) {
        const patch = { spec: { additionalTags: { edition: String(++unit.edition) } } };
        return client.patch<KubeObject>(unit.aks ? AzureManagedControlPlane : AzureCluster, { namespace, name }, patch);
      }
      if (choice === 1) {
        unit.replicas = 3 - unit.replicas;
        return client.patch(
          MachinePool,
          { namespace, name: poolOf(name, unit) },
          { spec: { replicas: unit.replicas } },
        );
      }
      await client.delete(Machine, { namespace, name: machineName(name, unit.worker) });
      return fleet.addMachine(name, ++unit.worker);
    },
    async remove(name) {
      if (units.get(name)?.aks) await twins.remove(name);
      units.delete(name);
      await client.delete(Cluster, { namespace, name });
    },
    disturb() {
      const match = random.pick([{}, { method: 'PUT' }, { method: 'DELETE' }]);
      pendingFaults.push(azure.inject(match, random.pick(FAULTS)));
    },
    calm: () => pendingFaults.splice(0).forEach((callOff) => callOff()),
    secrets: () => [PASSWORD, BOOTSTRAP_DATA, btoa(BOOTSTRAP_DATA)],
    checks: [converged(context, units), whole(azure, units), noLeak(azure, units), nothingForeign(azure), twins.check],
  };
};

const machinesOf = (name: string, { worker, aks }: Unit): string[] =>
  aks ? [] : [0, worker].map((index) => machineName(name, index));
const poolOf = (name: string, { aks }: Unit): string => `${name}-${aks ? 'system' : 'pool'}`;

function converged({ sandbox: { client }, namespace }: SoakContext, units: Units): Check {
  const show = ({ metadata, status }: KubeObject & { status?: { ready?: boolean; replicas?: number } }): string =>
    status?.ready ? [metadata.name, status.replicas].filter(Boolean).join(' of ') : `${metadata.name} is not ready`;
  return {
    name: 'every object is ready, and no other is left',
    async problems() {
      const objects = [
        ...(await client.list(AzureCluster, { namespace })),
        ...(await client.list(AzureMachine, { namespace })),
        ...(await client.list(AzureMachinePool, { namespace })),
        ...(await client.list(AzureManagedCluster, { namespace })),
        ...(await client.list(AzureManagedControlPlane, { namespace })),
        ...(await client.list(AzureManagedMachinePool, { namespace })),
      ];
      const asked = [...units].flatMap(([name, unit]) => [
        name,
        `${poolOf(name, unit)} of ${unit.replicas}`,
        ...(unit.aks ? [`${name}-infra`] : machinesOf(name, unit)),
      ]);
      return [...new Set(asked).symmetricDifference(new Set(objects.map(show)))];
    },
    sabotage() {
      const [name = ''] = [...units].find(([, { aks }]) => !aks) ?? [];
      return client.patch(AzureCluster, { namespace, name, subresource: 'status' }, { status: { ready: false } });
    },
  };
}

/** All that Azure should hold for the units, by lower-case ID, each with the edition that it should be tagged with. */
function expected(units: Units): Map<string, string | undefined> {
  const entries = [...units].flatMap(([name, unit]) => {
    const machines = machinesOf(name, unit);
    const network = [
      `virtualNetworks/${name}-vnet`,
      ...['controlplane', 'node'].map((role) => `networkSecurityGroups/${name}-${role}-nsg`),
      `routeTables/${name}-node-routetable`,
      ...['apiserver', 'node-natgw'].map((use) => `publicIPAddresses/pip-${name}-${use}`),
      `natGateways/${name}-node-natgw`,
      `loadBalancers/${name}-public-lb`,
      ...machines.map((machine) => `networkInterfaces/${machine}-nic`),
    ].map((path) => `Network/${path}`);
    const compute = machines.flatMap((each) => [`Compute/virtualMachines/${each}`, `Compute/disks/${each}_OSDisk`]);
    const own = unit.aks
      ? [`Network/virtualNetworks/${name}`, `ContainerService/managedClusters/${name}`]
      : [...network, ...compute, `Compute/virtualMachineScaleSets/${name}-pool`];
    const ids = own.map((path) => `${unit.group}/providers/Microsoft.${path}`);
    return [...ids, ...(unit.group === BROUGHT ? [] : [unit.group])].map(
      (id) => [id.toLowerCase(), id.includes('/disks/') ? undefined : String(unit.edition)] as const,
    );
  });
  return new Map(entries);
}

function whole(azure: AzureSimulator, units: Units): Check {
  return {
    name: 'each resource is there, sound, and tagged as last asked',
    problems: () =>
      [...expected(units)].flatMap(([id, edition]) => {
        const { tags, properties } = azure.get(id) ?? {};
        const sound = properties?.provisioningState === 'Succeeded' && tags?.edition === edition;
        return sound ? [] : [`${id} is ${JSON.stringify([properties?.provisioningState, tags?.edition])}`];
      }),
    sabotage: () => azure.delete([...expected(units).keys()].find((id) => id.includes('/virtualmachines/')) ?? ''),
  };
}

function noLeak(azure: AzureSimulator, units: Units): Check {
  return {
    name: 'Azure holds no duplicate and no leftover',
    problems() {
      const known = new Set([...expected(units).keys(), BROUGHT.toLowerCase(), FOREIGN_ADDRESS.toLowerCase()]);
      // Instances, agent pools and the group of AKS's Nodes come and go with what holds them.
      const holderOf = (id: string): string =>
        id.toLowerCase().replace(/(\/(virtualmachinescalesets|managedclusters)\/[^/]+)\/.*/, '$1');
      const nodeGroups = azure
        .resources()
        .filter(
          ({ managedBy }) =>
            typeof managedBy === 'string' && /managedClusters/.test(managedBy) && known.has(managedBy.toLowerCase()),
        );
      const isKnown = (id: string): boolean =>
        known.has(holderOf(id)) || nodeGroups.some((group) => `${id}/`.startsWith(`${group.id}/`));
      return azure.resources().flatMap(({ id }) => (isKnown(id) ? [] : [id]));
    },
    sabotage: () => azure.put(`${BROUGHT}/providers/Microsoft.Compute/disks/left_OSDisk`, { location: LOCATION }),
  };
}

function nothingForeign(azure: AzureSimulator): Check {
  const ids = [BROUGHT, FOREIGN_ADDRESS];
  for (const id of ids) azure.put(id, { location: LOCATION, tags: { team: 'network' } });
  const before = new Map(ids.map((id) => [id, azure.get(id)]));
  return {
    name: 'a brought group, and a foreign address in it, are untouched',
    problems: () => ids.filter((id) => !isDeepStrictEqual(azure.get(id), before.get(id))),
    sabotage: () => azure.put(BROUGHT, { location: LOCATION }),
  };
}
