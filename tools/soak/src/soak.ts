import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, type PrivateSandbox } from '@pentad/sandbox';
import { Growth } from './growth.ts';
import { Random } from './random.ts';
import { Subject } from './subject.ts';
import type { Check } from './workload.ts';

const TURN_MS = 2000;
const HARM_EVERY_TURNS = 2;
const OUTAGE_EVERY_TURNS = 40;
const SETTLE_MS = 360_000;
const REPORT_MS = 30_000;

export interface Plan {
  providers: string[];
  seed: string;
  durationMs: number;
  say: (line: string) => void;
}

type Named = Check & { provider: string };

/** Two thirds of the time under every fault, with a restore halfway, then one third in which the leaders live, to see whether they grow. */
export async function soak(sandbox: PrivateSandbox, plan: Plan): Promise<void> {
  const { providers, seed, durationMs, say } = plan;
  const subjects = await Promise.all(providers.map((name) => Subject.start(sandbox, name, seed)));
  const everyone = <T>(work: (subject: Subject) => T): Promise<Awaited<T>[]> => Promise.all(subjects.map(work));
  const stopControllers = (): Promise<unknown> => everyone((subject) => subject.stop());
  sandbox.defer(stopControllers);
  const checks = subjects.flatMap(({ name, checks }) => checks.map((check) => ({ ...check, provider: name })));

  const harms = new Chaos(sandbox, subjects, new Random(seed));
  const underFaults = async (turn: number): Promise<void> => {
    await everyone((subject) => subject.act());
    await harms.strike(turn);
  };
  const comeToRest = async (): Promise<void> => {
    await everyone(({ workload }) => workload.calm?.());
    await settle(checks, say);
  };
  await turns(durationMs / 3, underFaults);
  // A backup taken in the middle of a deletion would lack that object, and its resources would rightly stay.
  await comeToRest();
  const restored = await everyone((subject) => subject.restore());
  await comeToRest();
  say(`Lost and restored ${restored.reduce((sum, count) => sum + count)} objects.`);
  await turns(durationMs / 3, underFaults);
  say(`Faults: ${harms.summary}`);

  await eventually(() => subjects.every(({ replicas }) => replicas.leader), { timeoutMs: SETTLE_MS });
  const growths = new Map(subjects.map((subject) => [subject, new Growth(subject)]));
  await turns(durationMs / 3, async () => {
    await everyone((subject) => subject.act());
    for (const growth of growths.values()) growth.sample();
  });
  for (const [{ name, actions, replicas }, growth] of growths) {
    say(`${name}: ${actions} actions, ${replicas.starts} starts; the last leader: ${growth.summary}`);
    checks.push(...growth.checks.map((check) => ({ ...check, provider: name })));
  }

  await comeToRest();
  say(`All ${checks.length} checks hold.`);
  await everyone((subject) => subject.removeAll());
  await settle(checks, say);
  say('They hold with everything deleted.');

  await everyone((subject) => subject.create());
  await settle(checks, say);
  await stopControllers();
  await proveFallible(checks);
  say('Each fails when what it guards is broken.');
}

async function turns(durationMs: number, play: (turn: number) => Promise<void>): Promise<void> {
  const end = performance.now() + durationMs;
  // A slow machine still gets enough turns for an outage, and for three samples.
  for (let turn = 1; turn <= 6 || performance.now() < end; turn++) await Promise.all([play(turn), sleep(TURN_MS)]);
}

class Chaos {
  readonly #sandbox: PrivateSandbox;
  readonly #subjects: readonly Subject[];
  readonly #random: Random;
  readonly #counts = new Map<string, number>();

  constructor(sandbox: PrivateSandbox, subjects: readonly Subject[], random: Random) {
    this.#sandbox = sandbox;
    this.#subjects = subjects;
    this.#random = random;
  }

  get summary(): string {
    return [...this.#counts].map(([harm, count]) => `${harm} ${count}`).join(', ');
  }

  async strike(turn: number): Promise<void> {
    if (turn % HARM_EVERY_TURNS === 0) {
      const replicas = this.#random.pick(this.#subjects.flatMap(({ deployments }) => deployments));
      this.#count(`leader ${await replicas.harm(this.#random)}`);
    }
    if (turn % OUTAGE_EVERY_TURNS === 5) {
      const { controlPlane } = this.#sandbox;
      await controlPlane.stopApiServer();
      await controlPlane.compactEtcd();
      await controlPlane.startApiServer();
      this.#count('API server restarted on a compacted etcd');
    }
  }

  #count(harm: string): void {
    this.#counts.set(harm, (this.#counts.get(harm) ?? 0) + 1);
  }
}

async function settle(checks: readonly Named[], say: Plan['say']): Promise<void> {
  let reportAt = performance.now() + REPORT_MS;
  await eventually(
    async () => {
      const problems = [];
      for (const check of checks) {
        problems.push(...(await check.problems()).map((problem) => `${check.provider}: ${check.name}: ${problem}`));
      }
      if (problems.length === 0) return;
      if (performance.now() > reportAt) {
        reportAt += REPORT_MS;
        say(`Waiting for ${problems.length} problems to go, such as ${problems[0] ?? ''}`);
      }
      await sleep(1000);
      throw new Error(`these checks fail:\n  ${problems.join('\n  ')}`);
    },
    { timeoutMs: SETTLE_MS },
  );
}

async function proveFallible(checks: readonly Named[]): Promise<void> {
  for (const check of checks) {
    const before = await check.problems();
    await check.sabotage();
    const isNew = (problem: string): boolean => !before.includes(problem);
    await eventually(async () => (await check.problems()).some(isNew), { timeoutMs: 10_000 }).catch(
      (cause: unknown) => {
        throw new Error(`${check.provider}: the check "${check.name}" did not notice its sabotage`, { cause });
      },
    );
  }
}
