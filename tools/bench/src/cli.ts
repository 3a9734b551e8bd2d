import { CORE_CRDS, PrivateSandbox, runPentad } from '@pentad/sandbox';
import { resourceName } from '@pentad/shared-runtime';
import { Machine } from '@pentad/shared-runtime/cluster-api';
import { timestamp } from '@pentad/shared-runtime/time';
import { loadProvider } from '@pentad/toolchain/providers';
import { inBatches, median, timed } from './measure.ts';
import { atMost, spread, type Row } from './rows.ts';

const MACHINES = 1000;
const ROUNDS = 7;

/** `pentad status -A` beside `kubectl get -A` of the same kinds, in turns. */
export async function measureStatus(providers: string[]): Promise<Row[]> {
  const sandbox = await PrivateSandbox.start({ core: false, providers, crds: [...CORE_CRDS] });
  await using stack = new AsyncDisposableStack();
  stack.defer(() => sandbox.stop());
  const namespace = await sandbox.namespace();
  await inBatches(MACHINES, async (index) => {
    const metadata = { namespace, name: `machine-${index}` };
    await sandbox.client.create(Machine, { metadata, spec: { clusterName: 'bench', bootstrap: {} } });
    const ready = {
      type: 'Ready',
      status: index % 10 ? 'True' : 'False',
      reason: 'Bench',
      lastTransitionTime: timestamp(new Date()),
    };
    await sandbox.client.patch(Machine, { ...metadata, subresource: 'status' }, { status: { conditions: [ready] } });
  });
  const own = (await Promise.all(providers.map(loadProvider))).flatMap(({ resources }) => resources);
  const kinds = [
    ...own.filter(({ definition }) => definition.status).map(resourceName),
    ...CORE_CRDS.map(({ metadata }) => metadata.name),
  ];
  const succeeding = async (command: Promise<{ code: number | null; stderr: string }>): Promise<void> => {
    const { code, stderr } = await command;
    if (code !== 0) throw new Error(stderr);
  };
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    ours.push(await timed(() => succeeding(runPentad(sandbox, ['status', '-A']))));
    theirs.push(await timed(() => succeeding(sandbox.kubectl(['get', kinds.join(), '-A']))));
  }
  // The first round builds the command, and fills kubectl's discovery cache.
  const [pentad, kubectl] = [ours.slice(1), theirs.slice(1)];
  return [
    atMost(1.5, {
      measure: '`pentad status -A` with 1,000 Machines, against `kubectl get` of the same kinds',
      figures: `${spread(pentad, ' s')}; kubectl ${spread(kubectl, ' s')}`,
      value: median(pentad) / median(kubectl),
      unit: '×',
    }),
  ];
}
