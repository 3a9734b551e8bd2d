import { findCondition, Namespace, READY, type Condition, type KubeObject } from '@pentad/shared-runtime';
import { valueAt } from '@pentad/shared-runtime/data';
import { backUp, type Saved } from './backup.ts';
import type { Site, Subject } from './plan.ts';
import type { Cluster, Stage } from './stage.ts';

/** A step may wait for its turn behind those of every other kind. */
const PATIENCE = { timeoutMs: 90_000 };

/** One object of a subject, at one site. */
export class Victim {
  readonly stage: Stage;
  readonly subject: Subject;
  readonly site: Site;

  constructor(stage: Stage, subject: Subject, site: Site) {
    this.stage = stage;
    this.subject = subject;
    this.site = site;
  }

  /** Makes the namespace, and nothing in it yet. */
  static async at(stage: Stage, subject: Subject, place: Cluster & { namespace: string }): Promise<Victim> {
    const site = { ...place, name: 'prod' };
    await site.sandbox.client.create(Namespace, { metadata: { name: site.namespace } });
    await stage.plan.prepare?.(site);
    return new Victim(stage, subject, site);
  }

  find(): Promise<KubeObject | undefined> {
    return this.site.sandbox.client.find(this.subject.kind, this.site);
  }

  backUp(): Promise<Saved[]> {
    return backUp(this.site.sandbox.client, this.site.namespace, this.stage.plan.kinds);
  }

  async outside(): Promise<string[]> {
    return (await this.subject.outside(this.site)).toSorted();
  }

  async ready(): Promise<Condition | undefined> {
    return findCondition(valueAt(await this.find(), ['status', 'conditions']) as Condition[] | undefined, READY);
  }

  /** Waits for one of these states, and returns it. */
  reaches(...wanted: ('ready' | 'stopped')[]): Promise<string> {
    return this.eventually(async () => {
      const state = await (this.subject.stateOf?.(this.site) ?? this.#state());
      if (state !== 'busy' && wanted.includes(state)) return state;
      throw new Error(`it is ${state}, not ${wanted.join(' or ')}: ${JSON.stringify(await this.ready())}`);
    });
  }

  async remove(): Promise<void> {
    await (this.subject.remove?.(this.site) ?? this.site.sandbox.client.delete(this.subject.kind, this.site));
  }

  async gone(): Promise<void> {
    await this.eventually(async () => {
      if (await this.find()) throw new Error(`it is still there: ${JSON.stringify(await this.ready())}`);
    });
  }

  eventually<T>(check: () => T | Promise<T>): Promise<Exclude<T, false>> {
    return this.site.sandbox.eventually(check, PATIENCE);
  }

  async #state(): Promise<'ready' | 'stopped' | 'busy'> {
    const ready = await this.ready();
    if (ready?.status === 'True') return 'ready';
    return this.stage.plan.stops.includes(ready?.reason ?? '') ? 'stopped' : 'busy';
  }
}
