import { constants } from 'node:os';
import { describeError } from '@pentad/shared-runtime';
import { Narrator } from '../demo/narrator.ts';
import { PrivateSandbox } from '../private-sandbox.ts';
import type { Child } from '../process/child.ts';
import type { Services } from '../providers/installed.ts';
import { loadSetup } from '../providers/setup.ts';

/** A sandbox in which each chosen provider runs as it would be deployed, with its services. */
export interface Stage {
  sandbox: PrivateSandbox;
  narrator: Narrator;
  /** By provider. */
  services: Map<string, Services>;
  /** Stays up until a signal, which then counts as success. */
  hold: () => Promise<never>;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Sets the stage, runs `play`, and ends the process: after it, on a signal, or when one of the programs dies. */
export async function onStage(providers: string[], play: (stage: Stage) => Promise<void>): Promise<never> {
  let sandbox: PrivateSandbox | undefined;
  let holding = false;
  const narrator = new Narrator(console.log, () => sandbox as PrivateSandbox);
  const ending = Promise.withResolvers<number>();
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => ending.resolve(holding ? 0 : 128 + constants.signals[signal]));
  }
  const watch = (program: Child): void => {
    void program.exited.then(() => ending.reject(new Error(`${program.name} ended:\n${program.tail()}`)));
  };
  const perform = async (): Promise<void> => {
    narrator.chapter('The sandbox');
    await narrator.step('Starting etcd and kube-apiserver, and building the providers', async () => {
      sandbox = await PrivateSandbox.start({ providers, idleWebhooks: false });
      sandbox.controlPlane.programs.forEach(watch);
      return `a real API server at ${sandbox.access.server}, with a stand-in for Cluster API core`;
    });
    const hold = (): Promise<never> => new Promise(() => (holding = true));
    const stage = { sandbox: sandbox as PrivateSandbox, narrator, services: new Map<string, Services>(), hold };
    for (const name of providers) watch(await startProvider(stage, name));
    await play(stage);
  };
  perform().then(() => ending.resolve(0), ending.reject);
  const code = await ending.promise.catch((error: unknown) => {
    console.error(`\n${describeError(error)}`);
    return 1;
  });
  await sandbox?.stop();
  // A story that was interrupted is still waiting on something. What a half-made sandbox started ends with us.
  process.exit(code);
}

async function startProvider({ sandbox, narrator, services }: Stage, name: string): Promise<Child> {
  const launched = Promise.withResolvers<Child>();
  await narrator.step(`Starting ${sandbox.provider(name).name}`, async () => {
    const setup = await loadSetup(name);
    const started = setup.start ? await sandbox.startServices(setup) : {};
    services.set(name, started);
    const controller = await sandbox.launch(name, { services: started, webhooks: true, leaderElect: true });
    launched.resolve(controller);
    return `running as ${controller.user}`;
  });
  return launched.promise;
}
