import { existsSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { footprintOf, type LargestInput } from '@pentad/sandbox';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import { timed } from './measure.ts';
import { loadBench, startStage, type BenchContext, type ProviderBench } from './providers.ts';
import { atMost, figure, type Row } from './rows.ts';

/** What the charts' memory limit of 512 MiB gives. */
const CHART_HEAP = '--max-old-space-size=384';
const PATIENCE_MS = 90_000;
/** How often a controller samples its event loop. */
const SAMPLE_MS = 100;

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
  const env = { ...bench.launch?.env, NODE_OPTIONS: CHART_HEAP };
  // As deployed, the leader's own thread also answers the admission reviews.
  await using stage = await startStage(name, { ...bench.launch, env, leaderElect: true, webhooks: true });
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
  const { title } = input;
  // A scrape starts the maximum afresh, and it is blind until the next sample. So there is one before, and one after.
  const stall = (): Promise<number> => controller.metric('nodejs_eventloop_lag_max_seconds');
  await stall();
  await sleep(2 * SAMPLE_MS);
  const work = async (): Promise<void> => {
    const isDone = await input.prepare(context);
    await Promise.all([context.until(isDone), bench.load.run(context, 1)]);
  };
  const seconds = await Promise.race([timed(work), sleep(PATIENCE_MS, Infinity, { ref: false })]);
  const [stallSeconds, { peakMiB }] = [await stall(), footprintOf(controller.pid)];
  if ((await controller.metric('leader_election_master_status')) !== 1) throw new Error(`${title} cost the Lease`);
  console.error(`${title}: stalled ${figure(stallSeconds)} s, ${figure(peakMiB)} MiB, done in ${figure(seconds)} s`);
  return { title, stallSeconds, peakMiB, finished: Number.isFinite(seconds) };
}
