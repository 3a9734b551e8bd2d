import path from 'node:path';
import { backUp, isData, restorable, wipe } from '@pentad/accidents';
import { loadSetup, type Sandbox } from '@pentad/sandbox';
import { Event, isAlreadyExists, Namespace } from '@pentad/shared-runtime';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import { Random } from './random.ts';
import { Replicas } from './replicas.ts';
import type { Check, SoakContext, Workload, WorkloadFactory } from './workload.ts';

/** One provider in the soak: its replicas, its workload, and the units that are live. */
export class Subject {
  readonly name: string;
  readonly workload: Workload;
  readonly replicas: Replicas;
  /** Those, and the companion's. */
  readonly deployments: Replicas[];
  actions = 0;
  readonly #context: SoakContext;
  readonly #units: string[] = [];

  static async start(sandbox: Sandbox, name: string, seed: string): Promise<Subject> {
    const factory = await importExport<WorkloadFactory>(path.join(providerDirectory(name), 'sandbox/soak.ts'), 'soak');
    const setup = await loadSetup(name);
    const services = setup.start ? await sandbox.startServices(setup) : {};
    const context = { sandbox, services, namespace: `soak-${name}`, random: new Random(`${seed} ${name}`) };
    await sandbox.client.create(Namespace, { metadata: { name: context.namespace } });
    return new Subject(name, context, await factory(context));
  }

  private constructor(name: string, context: SoakContext, workload: Workload) {
    this.name = name;
    this.workload = workload;
    this.#context = context;
    this.replicas = new Replicas(context.sandbox, name, { services: context.services, args: workload.args });
    const companions = workload.companion ? [new Replicas(context.sandbox, name, workload.companion)] : [];
    this.deployments = [this.replicas, ...companions];
  }

  get checks(): Check[] {
    return [...this.workload.checks, this.#secrecy()];
  }

  /** One create, change or delete, and now and then a fault. */
  async act(): Promise<void> {
    const { random } = this.#context;
    if (random.below(3) === 0) await this.workload.disturb?.();
    if (random.below(this.workload.capacity) >= this.#units.length) return this.create();
    const unit = random.pick(this.#units);
    this.actions++;
    await (random.below(3) === 0 ? this.#remove(unit) : this.workload.change(unit));
  }

  async create(): Promise<void> {
    const unit = `u${++this.actions}`;
    this.#units.push(unit);
    await this.workload.create(unit);
  }

  async removeAll(): Promise<void> {
    for (const unit of [...this.#units]) await this.#remove(unit);
  }

  async stop(): Promise<void> {
    await Promise.all(this.deployments.map((replicas) => replicas.stop()));
  }

  /** Loses the namespace's objects, and brings them back as Velero does, under running controllers. Returns their number. */
  async restore(): Promise<number> {
    const { sandbox, namespace } = this.#context;
    await this.stop();
    const all = await backUp(sandbox.client, namespace, this.workload.kinds);
    const saved = all.filter(({ object }) => !object.metadata.name.includes('foreign'));
    await wipe(sandbox.client, saved);
    for (const replicas of this.deployments) replicas.start();
    for (const { kind, object } of [...saved.filter(isData), ...saved.filter((each) => !isData(each)).toReversed()]) {
      await sandbox.client.create(kind, restorable(object, namespace)).catch((error: unknown) => {
        if (!isAlreadyExists(error)) throw error;
      });
    }
    await this.workload.afterRestore?.();
    return saved.length;
  }

  #remove(unit: string): Promise<unknown> {
    this.#units.splice(this.#units.indexOf(unit), 1);
    return this.workload.remove(unit);
  }

  #secrecy(): Check {
    const { sandbox, namespace } = this.#context;
    return {
      name: 'no secret is in a log or an Event',
      problems: async () => {
        const text =
          this.deployments.map(({ output }) => output).join() + JSON.stringify(await sandbox.client.list(Event));
        const secrets = await this.workload.secrets();
        return secrets.filter((secret) => text.includes(secret)).map((secret) => `${secret.slice(0, 6)}… is there`);
      },
      sabotage: async () => {
        const [message] = await this.workload.secrets();
        await sandbox.client.create(Event, {
          metadata: { namespace, name: 'leak' },
          involvedObject: { namespace },
          message,
        });
      },
    };
  }
}
