import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  footprintOf,
  loadSetup,
  PrivateSandbox,
  type ControllerProcess,
  type LaunchOptions,
  type Sandbox,
  type Services,
} from '@pentad/sandbox';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import { PATIENCE, timed } from './measure.ts';
import { atMost, figure, type Row } from './rows.ts';

/** A fresh namespace, with the provider's services and its running controller. */
export interface BenchContext<Started extends Services = Services> {
  sandbox: Sandbox;
  namespace: string;
  services: Started;
  controller: ControllerProcess;
  /** `eventually`, with time for the largest load. */
  until: (check: () => Promise<boolean> | boolean) => Promise<unknown>;
}

/** What `packages/<name>/sandbox/bench.ts` exports as `bench`. */
export interface ProviderBench<Started extends Services = Services> {
  /** The target for an idle bundle. */
  idleMiB: number;
  /** A load, and the target for the most memory that it takes. */
  peak?: { count: number; limitMiB: number };
  launch?: Pick<LaunchOptions, 'args' | 'env'>;
  /** The rows for its own targets. */
  measure(context: BenchContext<Started>): Promise<Row[]>;
  load: {
    /** In the plural. */
    units: string;
    usual: number;
    /** Creates this many, and resolves when all have converged. */
    run(context: BenchContext<Started>, count: number): Promise<void>;
  };
}

/** The API server holds each create for two seconds while its CRD is younger than this. */
const NEW_CRD_MS = 2000;

export function loadBench(name: string): Promise<ProviderBench> {
  return importExport(path.join(providerDirectory(name), 'sandbox/bench.ts'), 'bench');
}

export interface Stage extends AsyncDisposable {
  afresh: <T>(use: (context: BenchContext) => Promise<T>) => Promise<T>;
}

/** A control plane of its own for one provider. */
export async function startStage(name: string, launch: LaunchOptions = {}): Promise<Stage> {
  const setup = await loadSetup(name);
  const sandbox = await PrivateSandbox.start({ providers: [name], idleWebhooks: !launch.webhooks });
  let crdsHaveAged: Promise<void> | undefined;
  return {
    async afresh(use) {
      const stop = sandbox.checkpoint();
      const namespace = await sandbox.namespace();
      const services = setup.start ? await sandbox.startServices(setup, { namespace }) : {};
      // Services may bring CRDs of their own.
      crdsHaveAged ??= sleep(NEW_CRD_MS);
      const controller = await sandbox.launch(name, { ...launch, namespace, services });
      await crdsHaveAged;
      const until: BenchContext['until'] = (check) => sandbox.eventually(check, PATIENCE);
      return use({ sandbox, namespace, services, controller, until }).finally(stop);
    },
    [Symbol.asyncDispose]: () => sandbox.stop(),
  };
}

export async function measureProvider(name: string): Promise<Row[]> {
  const bench = await loadBench(name);
  await using stage = await startStage(name, bench.launch);
  const { afresh } = stage;
  const under = (count: number): Promise<Record<'seconds' | 'addedMiB' | 'peakMiB', number>> =>
    afresh(async (context) => {
      const memory = (): number => footprintOf(context.controller.pid).residentMiB;
      const before = memory();
      const seconds = await timed(() => bench.load.run(context, count));
      return { seconds, addedMiB: memory() - before, peakMiB: footprintOf(context.controller.pid).peakMiB };
    });

  const own = await afresh((context) => bench.measure(context));
  const { units, usual } = bench.load;
  const [small, large] = [await under(usual), await under(10 * usual)];
  const scaling = (what: string, field: keyof typeof small, unit: string): Row =>
    atMost(12, {
      measure: `${what} for ${figure(10 * usual)} ${units}, against ${usual}`,
      figures: `${figure(large[field])}${unit}; ${figure(small[field])}${unit}`,
      // Less than 1 MiB is noise, and would make any ratio.
      value: large[field] / Math.max(small[field], field === 'addedMiB' ? 1 : 0),
      unit: '×',
    });
  const rows = [...own, scaling('time', 'seconds', ' s'), scaling('added memory', 'addedMiB', ' MiB')];
  if (bench.peak) {
    const { count, limitMiB } = bench.peak;
    const value = (await under(count)).peakMiB;
    rows.push(atMost(limitMiB, { measure: `peak memory for ${count} ${units}`, value, unit: ' MiB' }));
  }
  return rows.map((row) => ({ ...row, measure: `${name}: ${row.measure}` }));
}
