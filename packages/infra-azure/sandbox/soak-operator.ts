import { isConditionTrue, READY, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { valueAt } from '@pentad/shared-runtime/data';
import type { Check, SoakContext, Workload } from '@pentad/soak';
import { EMBEDDING_KINDS } from '../src/api/operator-resources.ts';
import { addCluster, addMachinePool, CREDENTIAL, resourcesOf, type Holder } from './operator-accidents.ts';
import { OPERATOR_CRDS, startServiceOperator } from './service-operator.ts';

type OperatorClusters = Pick<Workload, 'create' | 'change' | 'remove'> & { check: Check };

const nameOf = (unit: string): string => `${unit}-aso`;

/** AKS clusters of the kinds that embed Azure Service Operator's objects. A change retags all three. */
export async function operatorClusters(context: SoakContext): Promise<OperatorClusters> {
  const { sandbox, namespace } = context;
  const { client } = sandbox;
  await sandbox.installCrds(OPERATOR_CRDS);
  const cloud = await startServiceOperator(sandbox);
  await client.create(Secret, {
    metadata: { namespace, name: CREDENTIAL },
    stringData: { AZURE_SUBSCRIPTION_ID: 's' },
  });
  const editions = new Map<string, number>();

  const write = async (name: string, edition: number): Promise<void> => {
    editions.set(name, edition);
    for (const kind of EMBEDDING_KINDS) {
      const spec = { resources: resourcesOf(kind, { edition: String(edition) }, name) };
      const ref = { namespace, name };
      await (edition === 0 ? client.create<Holder>(kind, { metadata: ref, spec }) : client.patch(kind, ref, { spec }));
    }
  };
  const problems = async (): Promise<string[]> => {
    const holders = await Promise.all(EMBEDDING_KINDS.map((kind) => client.list<Holder>(kind, { namespace })));
    const found = [
      ...holders
        .flat()
        .map((each) => `${each.kind} ${each.metadata.name} ${isConditionTrue(each.status?.conditions, READY)}`),
      ...[...cloud].map(([id, { properties }]) => `${id} ${String(valueAt(properties, ['tags', 'edition']))}`),
    ];
    const wanted = [...editions].flatMap(([name, edition]) => {
      const group = `/s/ResourceGroup/${name}`;
      const ids = [
        group,
        `${group}/ManagedCluster/${name}`,
        `${group}/ManagedCluster/${name}/ManagedClustersAgentPool/${name}`,
      ];
      return [...EMBEDDING_KINDS.map(({ kind }) => `${kind} ${name} true`), ...ids.map((id) => `${id} ${edition}`)];
    });
    return [...new Set(wanted).symmetricDifference(new Set(found))];
  };

  return {
    async create(unit) {
      const site = { ...context, name: nameOf(unit) };
      await write(site.name, 0);
      await addCluster(site, site.name);
      await addMachinePool(site, site.name);
    },
    change: (unit) => write(nameOf(unit), (editions.get(nameOf(unit)) ?? 0) + 1),
    remove: (unit) => (editions.delete(nameOf(unit)), client.delete(Cluster, { namespace, name: nameOf(unit) })),
    check: {
      name: 'the operator has built what each of its clusters last asked for, and nothing else',
      problems,
      sabotage: () => cloud.set('/s/ResourceGroup/left', { made: '', properties: {} }),
    },
  };
}
