import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { keyOf, type Manager, type Run } from '@pentad/shared-runtime';
import { whenAborted } from '@pentad/shared-runtime/time';
import type { Terraform } from '../api/resources.ts';
import { LocalRunner } from '../runner/local-runner.ts';
import { RunnerLost, type RunnerHandle, type Runners } from './runners.ts';

/** Runs the CLI beside the controller and with its rights, for development. Such a run ends with the controller. */
export class InProcessRunners implements Runners {
  readonly #manager: Manager;
  readonly #kubeconfig: string | undefined;
  readonly #handles = new Map<string, RunnerHandle>();

  constructor(manager: Manager, kubeconfig: string | undefined) {
    this.#manager = manager;
    this.#kubeconfig = kubeconfig;
    manager.addTask(async (signal) => {
      await whenAborted(signal);
      await Promise.all([...this.#handles.values()].map((handle) => handle.retire()));
    });
  }

  postpones(): boolean {
    return false;
  }

  async acquire({ object }: Run<Terraform>): Promise<RunnerHandle> {
    const key = keyOf(object.metadata);
    const handle = this.#handles.get(key) ?? (await this.#start(key));
    this.#handles.set(key, handle);
    return handle;
  }

  reattach({ object }: Run<Terraform>, uid: string): Promise<RunnerHandle> {
    const handle = this.#handles.get(keyOf(object.metadata));
    if (handle?.uid === uid) return Promise.resolve(handle);
    return Promise.reject(new RunnerLost('The runner ended with the controller'));
  }

  uidOf({ metadata }: Terraform): string | undefined {
    return this.#handles.get(keyOf(metadata))?.uid;
  }

  async remove({ object }: Run<Terraform>): Promise<void> {
    await this.#handles.get(keyOf(object.metadata))?.retire();
  }

  forget(key: string): void {
    this.#handles
      .get(key)
      ?.retire()
      .catch((error: unknown) => this.#manager.log.warn({ error }, 'cannot clean up after a runner'));
  }

  async #start(key: string): Promise<RunnerHandle> {
    const { client, log, env } = this.#manager;
    const scratch = await mkdtemp(path.join(tmpdir(), 'runner-'));
    const runner = new LocalRunner({
      client,
      env,
      scratch,
      // The pass logs the same lines, with the object's name.
      log: log.child({}, { level: 'warn' }),
      kubeconfig: this.#kubeconfig,
      home: homedir(),
      hostname: undefined,
    });
    return {
      uid: randomUUID(),
      runner,
      blockEviction: () => Promise.resolve(),
      retire: async () => {
        this.#handles.delete(key);
        await runner.stop();
        if (!(await runner.describe()).holdsUnsavedState) await rm(scratch, { recursive: true, force: true });
      },
      [Symbol.dispose]: () => undefined,
    };
  }
}
