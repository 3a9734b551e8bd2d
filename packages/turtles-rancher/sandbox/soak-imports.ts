import { hasAnnotation, type ObjectRef } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { ManagementCluster } from '@pentad/simulator-rancher';
import type { SoakContext, Workload } from '@pentad/soak';
import { AUTO_IMPORT_LABEL, IMPORTED_ANNOTATION, OWNER_NAMESPACE_LABEL } from '../src/api/names.ts';
import { isRecordReady, ownerLabels, ownersOf } from '../src/import/record.ts';
import { ClusterRecord } from '../src/rancher/kinds.ts';
import { createCluster, reportAvailable } from './fleet.ts';
import type { RancherServices } from './setup.ts';

/** Clusters that are relabelled, removed in Rancher and imported again. */
export async function imports(context: SoakContext<RancherServices>): Promise<Omit<Workload, 'capacity' | 'kinds'>> {
  const { sandbox, namespace, random, services } = context;
  const [{ client }, { rancher }] = [sandbox, services];
  const ref = (name: string): ObjectRef => ({ namespace, name });
  const units = new Map<string, { stage: string; isRemoved: boolean }>();
  const tokens = new Set<string>();
  const cures: (() => void)[] = [];
  const foreign = await client.create(ManagementCluster, {
    metadata: { name: 'foreign' },
    spec: { displayName: 'u1' },
  });

  const readRecords = async (): Promise<ClusterRecord[]> => {
    const records = await client.list(ClusterRecord, {
      labels: { matchLabels: { [OWNER_NAMESPACE_LABEL]: namespace } },
    });
    for (const { metadata } of records) for (const token of await rancher.tokensOf(metadata.name)) tokens.add(token);
    return records;
  };
  const isMarked = async (unit: string): Promise<boolean> =>
    hasAnnotation(await client.get(Cluster, ref(unit)), IMPORTED_ANNOTATION);
  const someCluster = (): ObjectRef => ref([...units.keys()][0] ?? '');

  return {
    create(unit) {
      units.set(unit, { stage: 'new', isRemoved: false });
      return createCluster(sandbox, ref(unit), { [AUTO_IMPORT_LABEL]: 'true', stage: 'new' });
    },
    async change(unit) {
      const state = { stage: `s${random.below(1000)}`, isRemoved: units.get(unit)?.isRemoved ?? false };
      const mayRemove = random.below(2) === 0;
      units.set(unit, state);
      await client.patch(Cluster, ref(unit), { metadata: { labels: { stage: state.stage } } });
      const record = (await readRecords()).find((each) => ownersOf(each)[0]?.name === unit);
      if (!state.isRemoved && mayRemove && record) {
        state.isRemoved = true;
        await rancher.remove(record.metadata.name);
      } else if (state.isRemoved && !record && (await isMarked(unit))) {
        state.isRemoved = false;
        await client.patch(Cluster, ref(unit), { metadata: { annotations: { [IMPORTED_ANNOTATION]: null } } });
      }
    },
    async remove(unit) {
      await readRecords();
      units.delete(unit);
      await client.delete(Cluster, ref(unit));
    },
    afterRestore: () => Promise.all([...units.keys()].map((unit) => reportAvailable(sandbox, ref(unit)))),
    disturb() {
      const faults = ['reset', { status: 429, body: 'slow down' }, { status: 500, body: 'broken' }] as const;
      cures.push(rancher.inject(random.pick(faults), 1));
    },
    calm: () => cures.splice(0).forEach((cure) => cure()),
    secrets: () => [...tokens],
    checks: [
      {
        name: "every Cluster has one Ready record with today's labels, and no other record is left",
        async problems() {
          const wanted = [...units].filter(([, { isRemoved }]) => !isRemoved);
          const missing = new Set(wanted.map(([unit, { stage }]) => `${unit} ${stage} ready`));
          const surplus = (await readRecords())
            .map((record) => {
              const state = isRecordReady(record) ? 'ready' : 'unready';
              return `${ownersOf(record)[0]?.name ?? ''} ${record.metadata.labels?.stage ?? ''} ${state}`;
            })
            .filter((record) => !missing.delete(record));
          return [...[...missing].map((each) => `missing ${each}`), ...surplus.map((each) => `surplus ${each}`)];
        },
        sabotage: () =>
          client.create(ClusterRecord, { metadata: { name: 'twin', labels: ownerLabels(someCluster()) } }),
      },
      {
        name: 'deleted Clusters are gone, and only those removed in Rancher are marked',
        problems: async () =>
          (await client.list(Cluster, { namespace }))
            .filter((each) => units.get(each.metadata.name)?.isRemoved !== hasAnnotation(each, IMPORTED_ANNOTATION))
            .map(({ metadata }) => metadata.name),
        sabotage: () =>
          client.patch(Cluster, someCluster(), { metadata: { annotations: { [IMPORTED_ANNOTATION]: 'true' } } }),
      },
      {
        name: "a record of Rancher's own is untouched",
        async problems() {
          const { labels, annotations, deletionTimestamp } = (await client.get(ClusterRecord, foreign.metadata))
            .metadata;
          return (labels ?? annotations ?? deletionTimestamp) ? [foreign.metadata.name] : [];
        },
        sabotage: () => client.patch(ClusterRecord, { name: 'foreign' }, { metadata: { labels: { touched: '' } } }),
      },
    ],
  };
}
