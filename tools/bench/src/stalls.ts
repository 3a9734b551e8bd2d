import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { footprintOf, type LargestInput } from '@pentad/sandbox';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import { loadBench, startStage, type BenchContext, type ProviderBench } from './providers.ts';
import { atMost, figure, type Row } from './rows.ts';

/** What the charts' memory limit of 512 MiB gives. */
const CHART_HEAP = '--max-old-space-size=384';
const PATIENCE_MS = 90_000;

interface Strain {
  title: string;
  stallSeconds: number;
  peakMiB: number;
  /** Whether the input and its neighbour were both dealt with in time. */
  finished: boolean;
}

/** Gives a leader each of its largest inputs, beside a healthy object. A lost Lease or a crash fails the run. */
export async function measureStalls(name: string): Promise<Row[]> {
  const file = path.join(providerDirectory(name), 'sandbox/largest-inputs.ts');
  if (!existsSync(file)) throw new Error(`${name} has no sandbox/largest-inputs.ts`);
  const [bench, inputs] = await Promise.all([loadBench(name), importExport<LargestInput[]>(file, 'largestInputs')]);
  const launch = { ...bench.launch, env: { ...bench.launch?.env, NODE_OPTIONS: CHART_HEAP }, leaderElect: true };
  await using stage = await startStage(name, launch);
  const strains = [];
  for (const input of inputs) strains.push(await stage.afresh((context) => strainOf(input, bench, context)));
  const worst = strains.reduce((one, other) => (other.stallSeconds > one.stallSeconds ? other : one));
  const peakMiB = Math.max(...strains.map((strain) => strain.peakMiB));
  const measure = `${name}: longest stall of the event loop on its ${inputs.length} largest inputs`;
  const figures = `${worst.title}; at most ${figure(peakMiB)} MiB`;
  const late = strains.filter(({ finished }) => !finished).map(({ title }) => title);
  return [
    atMost(0.5, { measure, figures, value: worst.stallSeconds, unit: ' s' }),
    atMost(0, {
      measure: `${name}: of those, not dealt with in ${PATIENCE_MS / 1000} s`,
      figures: late.join('; '),
      value: late.length,
      unit: '',
    }),
  ];
}

async function strainOf(input: LargestInput, bench: ProviderBench, context: BenchContext): Promise<Strain> {
  const { controller } = context;
  // Each scrape starts the maximum afresh, so this one leaves the start-up out.
  const stall = (): Promise<number> => controller.metric('nodejs_eventloop_lag_max_seconds');
  await stall();
  const strain = { title: input.title, stallSeconds: 0, peakMiB: 0, finished: false };
  const work = async (): Promise<void> => {
    const isDone = await input.prepare(context);
    await Promise.all([context.until(isDone), bench.load.run(context, 1)]);
    strain.finished = true;
  };
  const working = work();
  for (const deadline = performance.now() + PATIENCE_MS; !strain.finished && performance.now() < deadline;) {
    await Promise.race([working, sleep(200)]);
    strain.peakMiB = Math.max(strain.peakMiB, footprintOf(controller.pid).residentMiB);
    strain.stallSeconds = Math.max(strain.stallSeconds, await stall());
  }
  if ((await controller.metric('leader_election_master_status')) !== 1)
    throw new Error(`${input.title} cost the Lease`);
  console.error(`${input.title}: ${figure(strain.stallSeconds)} s, ${figure(strain.peakMiB)} MiB`);
  return strain;
}
