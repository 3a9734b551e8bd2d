import { setTimeout as sleep } from 'node:timers/promises';
import type { ControllerProcess, LaunchOptions, Sandbox } from '@pentad/sandbox';
import type { Random } from './random.ts';

const LEASE_SECONDS = 8;
const ELECTION = [
  `--leader-elect-lease-duration=${LEASE_SECONDS}s`,
  `--leader-elect-renew-deadline=${LEASE_SECONDS - 2}s`,
  '--leader-elect-retry-period=1s',
];
const COUNT = 2;

/** A provider's Deployment: a leader and a standby, each started again when it ends. */
export class Replicas {
  readonly #sandbox: Sandbox;
  readonly #provider: string;
  readonly #options: LaunchOptions;
  readonly #all: ControllerProcess[] = [];
  #stopping = new AbortController();
  #supervisors: Promise<void>[] = [];

  constructor(sandbox: Sandbox, provider: string, options: LaunchOptions) {
    this.#sandbox = sandbox;
    this.#provider = provider;
    const args = [...ELECTION, '--sync-period=30s', '--v=4', ...(options.args ?? [])];
    this.#options = { ...options, args, leaderElect: true, wait: false };
    this.start();
  }

  get starts(): number {
    return this.#all.length;
  }

  /** Of every instance that there has been. */
  get output(): string {
    return this.#all.map(({ output }) => output).join('\n');
  }

  /** The last to have said that it leads. */
  get leader(): ControllerProcess | undefined {
    return this.#all.findLast(({ running, output }) => running && output.includes('"msg":"started"'));
  }

  async harm(random: Random): Promise<string> {
    const harm = random.pick(['killed', 'stopped', 'frozen'] as const);
    const frozenMs = random.below(LEASE_SECONDS * 1500);
    const { leader } = this;
    if (!leader) return 'spared';
    if (harm === 'killed') await leader.kill();
    if (harm === 'stopped') leader.signal('SIGTERM');
    if (harm === 'frozen') {
      leader.signal('SIGSTOP');
      setTimeout(() => leader.signal('SIGCONT'), frozenMs).unref();
    }
    return harm;
  }

  start(): void {
    this.#stopping = new AbortController();
    this.#supervisors = Array.from({ length: COUNT }, () => this.#supervise());
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#supervisors);
  }

  async #supervise(): Promise<void> {
    const { signal } = this.#stopping;
    const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve));
    while (!signal.aborted) {
      const instance = await this.#sandbox.launch(this.#provider, this.#options);
      this.#all.push(instance);
      await Promise.race([instance.exited, stopped]);
      await instance.kill();
      await sleep(500);
    }
  }
}
