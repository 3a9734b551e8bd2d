import { existsSync } from 'node:fs';
import path from 'node:path';
import { loadSetup, type ControllerProcess, type Sandbox, type Services } from '@pentad/sandbox';
import { importExport, providerDirectory } from '@pentad/toolchain/providers';
import type { AccidentPlan } from './plan.ts';

export interface Cluster {
  sandbox: Sandbox;
  services: Services;
}

const fileOf = (provider: string): string => path.join(providerDirectory(provider), 'sandbox/accidents.ts');

export function hasPlan(provider: string): boolean {
  return existsSync(fileOf(provider));
}

/** One provider, running on two management clusters that reach the same outside. */
export class Stage {
  readonly provider: string;
  readonly plan: AccidentPlan;
  readonly first: Cluster;
  readonly second: Cluster;
  #controller: ControllerProcess | undefined;

  static async start(provider: string, first: Sandbox, second: Sandbox): Promise<Stage> {
    const plan = await importExport<AccidentPlan>(fileOf(provider), 'accidents');
    const setup = await loadSetup(provider);
    const services = setup.start ? await first.startServices(setup) : {};
    const others = await plan.startSecond?.({ sandbox: second, defer: (stop) => second.defer(stop) }, services);
    const stage = new Stage(provider, plan, [
      { sandbox: first, services },
      { sandbox: second, services: others ?? services },
    ]);
    await Promise.all([stage.resume(), stage.#launch(stage.second)]);
    return stage;
  }

  private constructor(provider: string, plan: AccidentPlan, [first, second]: [Cluster, Cluster]) {
    this.provider = provider;
    this.plan = plan;
    this.first = first;
    this.second = second;
  }

  /** Ends the first cluster's controller. */
  async halt(): Promise<void> {
    await this.#controller?.kill();
  }

  async resume(): Promise<void> {
    this.#controller = await this.#launch(this.first);
  }

  #launch({ sandbox, services }: Cluster): Promise<ControllerProcess> {
    return sandbox.launch(this.provider, { services, args: this.plan.args });
  }
}
