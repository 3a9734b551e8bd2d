import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { describeError, Failure, type Client } from '@pentad/shared-runtime';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import { clear, load, save } from '../storage/document.ts';
import { rescueLocation } from '../storage/locations.ts';
import { holdsTheSame, isWholeState, parseState, type State } from '../tofu/state.ts';
import { typeOf } from './paths.ts';

export interface RescueOptions {
  client: Client;
  object: Terraform;
  directory: string;
  push: (state: string) => Promise<void>;
  pull: () => Promise<State>;
}

/** Looks after the state that the CLI is left with when its backend refuses it. */
export class Rescue {
  readonly #options: RescueOptions;
  readonly #file: string;
  #unsaved: string | undefined;

  constructor(options: RescueOptions) {
    this.#options = options;
    this.#file = path.join(options.directory, 'errored.tfstate');
  }

  /** Whether this runner has the only copy of a state. */
  get holdsUnsaved(): boolean {
    return this.#unsaved !== undefined;
  }

  /** One that came with the artifact is not this run's. */
  async discardCommitted(): Promise<void> {
    await rm(this.#file, { force: true, recursive: true });
  }

  /** Takes a whole state from the disk, or else from what the CLI printed when the disk was full. */
  async collect(printed: string | undefined): Promise<void> {
    const written = (await typeOf(this.#file)) === 'file' ? await readFile(this.#file, 'utf8') : undefined;
    this.#unsaved = [written, printed].find((text) => text !== undefined && isWholeState(text));
  }

  /** Gets it into the backend, or else into Secrets. Throws unless the backend has it. */
  async secure(): Promise<void> {
    const { client, object, push } = this.#options;
    const state = this.#unsaved;
    if (state === undefined) return;
    const refusal = await push(state).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    if (refusal) {
      await save(client, rescueLocation(object), Buffer.from(state)).catch((cause: unknown) => {
        const where = `Its only copy is in the runner, as ${this.#file} or in its memory. That Pod stays until it is stored`;
        throw new Failure(REASON.stateNotSaved, `The state could not be saved. ${where}`, { cause });
      });
    }
    this.#unsaved = undefined;
    await this.discardCommitted();
    if (refusal) throw this.#keptInSecrets(refusal.error);
  }

  /** Puts a state that was rescued earlier into the backend, before anything else runs. Whether there was one. */
  async restore(): Promise<boolean> {
    const { client, object, push } = this.#options;
    const location = rescueLocation(object);
    const rescued = (await load(client, location))?.contents.toString();
    if (rescued === undefined) return false;
    if (!isWholeState(rescued)) {
      const problem = `The Secret ${location.name} holds no whole state, so the backend may lack what the last apply made`;
      throw new Failure(REASON.stateNotSaved, `${problem}. Take from it what you can, and delete it`);
    }
    await push(rescued).catch(async (error: unknown) => {
      if (!(await this.#isStored(rescued))) throw this.#keptInSecrets(error);
    });
    await clear(client, location);
    return true;
  }

  /** A push raises the serial, so the CLI refuses a second one if an earlier pass got no further than that. */
  async #isStored(rescued: string): Promise<boolean> {
    try {
      return holdsTheSame(parseState(rescued), await this.#options.pull());
    } catch {
      return false;
    }
  }

  #keptInSecrets(cause: unknown): Failure {
    const { name } = rescueLocation(this.#options.object);
    const message =
      `The backend refuses the state of the last apply, which is kept in the Secret ${name} (or ${name}-0, -1, ...). ` +
      `Nothing runs until the backend takes it, or you delete that Secret. ${describeError(cause)}`;
    return new Failure(REASON.stateNotSaved, message, { cause });
  }
}
