import { decodeSecretData, isConditionTrue, Secret, secretText } from '@pentad/shared-runtime';
import { Cluster, Machine } from '@pentad/shared-runtime/cluster-api';
import type { WorkloadFactory } from '@pentad/soak';
import { TalosConfig } from '../src/api/resources.ts';
import { parseBundle } from '../src/talos/index.ts';
import { accidents } from './accidents.ts';
import { createCluster, createMachine } from './fleet.ts';

/** A unit is a cluster, which gains and loses Machines. */
export const soak: WorkloadFactory = async ({ sandbox: { client }, namespace, random }) => {
  const ref = (name: string): { namespace: string; name: string } => ({ namespace, name });
  const machines = new Map<string, string[]>();
  const firstSeen = new Map<string, string>();
  const tokens = new Set<string>();
  const foreign = await client.create(Secret, { metadata: ref('foreign-talos'), stringData: { bundle: 'theirs' } });
  let count = 0;

  const addMachine = async (clusterName: string, generateType: 'controlplane' | 'worker'): Promise<void> => {
    const name = `${clusterName}-${++count}`;
    machines.get(clusterName)?.push(name);
    await createMachine(client, ref(name), { clusterName, generateType });
  };
  /** Also notes how each looked first. Those that may change are left out of that. */
  const readSecrets = async (): Promise<Map<string, Secret>> => {
    const secrets = (await client.list(Secret, { namespace })).filter(
      ({ metadata }) => metadata.uid !== foreign.metadata.uid,
    );
    for (const { metadata, data } of secrets) {
      if (!metadata.name.endsWith('-talosconfig') && !firstSeen.has(metadata.name))
        firstSeen.set(metadata.name, JSON.stringify(data));
    }
    return new Map(secrets.map((secret) => [secret.metadata.name, secret]));
  };
  const someCluster = (): string => [...machines.keys()][0] ?? '';
  const overwrite = (name: string, key: string): Promise<unknown> =>
    client.patch(Secret, ref(name), { stringData: { [key]: 'x' } });

  return {
    capacity: 5,
    kinds: accidents.kinds,
    async create(unit) {
      machines.set(unit, []);
      await createCluster(client, ref(unit));
      await Promise.all([addMachine(unit, 'controlplane'), addMachine(unit, 'worker'), addMachine(unit, 'worker')]);
    },
    async change(unit) {
      await readSecrets();
      const own = machines.get(unit) ?? [];
      if (own.length < 3 || random.below(2) === 0) return addMachine(unit, random.pick(['controlplane', 'worker']));
      return client.delete(Machine, ref(own.pop() ?? ''));
    },
    remove: (unit) => (machines.delete(unit), client.delete(Cluster, ref(unit))),
    secrets: () => [...tokens],
    checks: [
      {
        name: 'every Machine has a ready config, and nothing else is left',
        async problems() {
          const names = [...machines.values()].flat();
          const ready = (await client.list(TalosConfig, { namespace })).filter(({ status }) =>
            isConditionTrue(status?.conditions, 'Ready'),
          );
          const wanted = [
            ...[...machines.keys()].flatMap((cluster) =>
              ['talos', 'ca', 'talosconfig'].map((role) => `${cluster}-${role}`),
            ),
            ...names.flatMap((name) => [name, `${name}-bootstrap-data`]),
          ];
          const present = [...(await readSecrets()).keys(), ...ready.map(({ metadata }) => metadata.name)];
          return [...new Set(wanted).symmetricDifference(new Set(present))];
        },
        sabotage: () => client.delete(Secret, ref(`${someCluster()}-talosconfig`)),
      },
      {
        name: "every config has its cluster's keys",
        async problems() {
          const secrets = await readSecrets();
          return [...machines].flatMap(([cluster, names]) => {
            const bundle = secrets.get(`${cluster}-talos`);
            const token = bundle && parseBundle(decodeSecretData(bundle)).trustdinfo.token;
            if (token) tokens.add(token);
            return names.filter((name) => {
              const data = secrets.get(`${name}-bootstrap-data`);
              return !(token && data && secretText(data, 'value')?.includes(token));
            });
          });
        },
        sabotage: () => overwrite(`${machines.get(someCluster())?.[0] ?? ''}-bootstrap-data`, 'value'),
      },
      {
        name: 'no CA, bundle or machine config has changed',
        problems: async () =>
          [...(await readSecrets())]
            .filter(([name, { data }]) => (firstSeen.get(name) ?? JSON.stringify(data)) !== JSON.stringify(data))
            .map(([name]) => name),
        sabotage: () => overwrite(`${someCluster()}-ca`, 'tls.crt'),
      },
      {
        name: 'a foreign Secret is untouched',
        async problems() {
          const now = await client.find(Secret, foreign.metadata);
          return now?.metadata.resourceVersion === foreign.metadata.resourceVersion ? [] : [foreign.metadata.name];
        },
        sabotage: () => overwrite(foreign.metadata.name, 'bundle'),
      },
    ],
  };
};
