import { Cluster, MachinePool } from '@pentad/shared-runtime/cluster-api';
import type { Fault, Run } from '@pentad/simulator-tfc';
import type { WorkloadFactory } from '@pentad/soak';
import { TFCManagedCluster, TFCManagedControlPlane, TFCManagedMachinePool } from '../src/api/resources.ts';
import { accidents } from './accidents.ts';
import { Fleet } from './fleet.ts';
import type { TfcServices } from './setup.ts';

const FAULTS: Fault[] = [{ status: 429 }, { status: 503 }, { delayMs: 2000 }, { loseReply: true }];

/** A unit is a control plane with a pool. Each change asks for a version or a size that it has not had. */
export const soak: WorkloadFactory<TfcServices> = ({
  sandbox: { client },
  namespace,
  services: { simulator },
  random,
}) => {
  const fleet = new Fleet(client, simulator, namespace);
  const wanted = new Map<string, { minor: number; replicas: number }>();
  const foreign = simulator.addWorkspace('foreign');
  const pendingFaults: (() => void)[] = [];
  const someUnit = (): string => [...wanted.keys()][0] ?? '';
  const runOf = (unit: string): Run =>
    simulator.workspaces.find(({ name }) => name === `${unit}-cluster`)?.runs[0] as Run;

  return {
    capacity: 3,
    kinds: [TFCManagedCluster, ...accidents.kinds],
    args: ['--poll-interval=500ms', '--retry-interval=2s'],
    async create(name) {
      wanted.set(name, { minor: 0, replicas: 1 });
      await client.create(TFCManagedCluster, { metadata: { namespace, name }, spec: {} });
      await fleet.addCluster(name, TFCManagedCluster);
      await fleet.addPool(name);
    },
    change(name) {
      const unit = wanted.get(name) ?? { minor: 0, replicas: 0 };
      return random.below(2) === 0
        ? client.patch(TFCManagedControlPlane, { namespace, name }, { spec: { version: `1.${++unit.minor}` } })
        : client.patch(MachinePool, { namespace, name }, { spec: { replicas: ++unit.replicas } });
    },
    remove: (name) => (wanted.delete(name), client.delete(Cluster, { namespace, name })),
    disturb: () => pendingFaults.push(simulator.inject(random.pick(['POST /runs', () => true]), random.pick(FAULTS))),
    calm: () => pendingFaults.splice(0).forEach((callOff) => callOff()),
    secrets: () => [simulator.token, '/v1/object/'],
    checks: [
      {
        name: 'every object shows what was last asked of it, and no other is left',
        async problems() {
          const planes = await client.list(TFCManagedControlPlane, { namespace });
          const pools = await client.list(TFCManagedMachinePool, { namespace });
          const clusters = await client.list(TFCManagedCluster, { namespace });
          const shown = [
            ...clusters.map(({ metadata, status }) => `${metadata.name} ${status?.ready ? 'ready' : 'not ready'}`),
            ...planes.map(({ metadata, status }) => `${metadata.name} at ${status?.version ?? 'no version'}`),
            ...pools.map(({ metadata, spec }) => `${metadata.name} of ${spec.providerIDList?.length ?? 0}`),
          ];
          const asked = [...wanted].flatMap(([name, { minor, replicas }]) => [
            `${name} ready`,
            `${name} at v1.${minor}.0`,
            `${name} of ${replicas}`,
          ]);
          return [...new Set(asked).symmetricDifference(new Set(shown))];
        },
        sabotage: () =>
          client.patch(TFCManagedMachinePool, { namespace, name: someUnit() }, { spec: { providerIDList: [] } }),
      },
      {
        name: 'each workspace holds what its object wants, and nothing once that is deleted',
        problems: () =>
          simulator.workspaces.flatMap(({ name, states }) => {
            const unit = wanted.get(name.replace(/-\w+$/, ''));
            const [count, held] = [name.endsWith('-pool') ? unit?.replicas : unit && 1, states.at(-1)?.resourceCount];
            return (held ?? 0) === (count ?? 0) ? [] : [`${name} has ${held ?? 0} resources`];
          }),
        sabotage: () => simulator.rerun({ ...runOf(someUnit()), isDestroy: true }),
      },
      {
        name: 'no change has had two runs, and no object two destroys',
        problems: () =>
          simulator.workspaces.flatMap(({ name, runs }) => {
            const purposes = runs.map(({ message }) => /inputs \w+/.exec(message)?.[0]).filter(Boolean);
            return new Set(purposes).size === purposes.length ? [] : [`${name}: ${purposes.join(', ')}`];
          }),
        sabotage: () => (simulator.rerun(runOf(someUnit())).message = runOf(someUnit()).message),
      },
      {
        name: 'a foreign workspace is untouched',
        problems: () => [...foreign.configurations, ...foreign.runs, ...foreign.variables].map(({ id }) => id),
        sabotage: () => simulator.setVariable(foreign, { key: 'intruder' }),
      },
    ],
  };
};
