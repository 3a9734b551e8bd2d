import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { step, type Client } from '@pentad/shared-runtime';
import { formatDuration, parseDuration } from '@pentad/shared-runtime/time';
import { REASON } from '../api/names.ts';
import { workspaceOf, type Terraform } from '../api/resources.ts';
import { neverApplies } from '../plans/approval.ts';
import type { PlanOptions } from '../protocol/messages.ts';
import { CommandError, MAX_OUTPUT_BYTES, type Cli, type CommandOptions, type CommandResult } from '../tofu/cli.ts';
import { readPlainState, unlockLease } from '../tofu/kubernetes-state.ts';
import { hostnameOf, progressFilter, type LockInfo } from '../tofu/output.ts';
import { parseState, summarize, type State } from '../tofu/state.ts';
import type { Checkout } from './checkout.ts';
import { initializedBackend, LOCK_FILE, VARIABLES_FILE, type InitializedBackend } from './inspection.ts';
import { confined, typeOf } from './paths.ts';

export interface ModuleOptions {
  object: Terraform;
  checkout: Checkout;
  cli: Cli;
  client: Client;
  mayBreak: (lock: LockInfo) => boolean;
  onBrokenLock: (id: string) => void;
  /** Called when the installed providers are no longer those that init chose. */
  onOtherProviders: () => void;
}

const PLAN_FILE = 'tfplan';
const COMMITTED_STATE = 'terraform.tfstate';
const PLAIN = ['-no-color', '-input=false'];
const CHANGES_PRESENT = 2;

/** The CLI's commands on one checkout, with the options that the object asks for. */
export class Module {
  readonly planFile: string;
  readonly #options: ModuleOptions;
  readonly #lockTimeout: string;
  #backend: InitializedBackend | undefined;

  constructor(options: ModuleOptions) {
    this.#options = options;
    this.planFile = path.join(options.checkout.directory, PLAN_FILE);
    const timeoutMs = parseDuration((options.object.spec.tfstate?.lockTimeout ?? '') || '0s');
    this.#lockTimeout = `-lock-timeout=${formatDuration(timeoutMs)}`;
  }

  async init(): Promise<void> {
    const { object, checkout, cli } = this.#options;
    const seed = await this.#setCommittedStateAside();
    await step({ reason: REASON.initFailed }, () => this.#init(object.spec.upgradeOnInit && !checkout.isLocked));
    const workspace = workspaceOf(object);
    await step({ reason: REASON.workspaceFailed }, async () => {
      if (workspace === 'default') return;
      await cli.run(['workspace', 'select', '-no-color', '--', workspace]).catch(async (error: unknown) => {
        // Terraform before 1.4, which runner images may have, lacks -or-create.
        if (!(error instanceof CommandError && error.message.includes("doesn't exist"))) throw error;
        await this.#locking(['workspace', 'new', '-no-color', '--', workspace]);
      });
    });
    await step({ reason: REASON.initFailed }, async () => {
      // An object that only plans may read another's state, and writes to none.
      if (!seed || neverApplies(object) || object.status?.state) return;
      if (summarize(await this.pullState()).pristine) {
        await this.#locking(['state', 'push', '-no-color', '-force', seed]);
      }
    });
  }

  async readLock(): Promise<string | undefined> {
    return (await typeOf(this.#lockFile)) && (await readFile(this.#lockFile, 'utf8'));
  }

  /** Installs the providers that this lock file names, if others are installed. */
  async useProviders(lock: string | undefined): Promise<void> {
    if (lock === (await this.readLock())) return;
    this.#options.onOtherProviders();
    await (lock === undefined ? rm(this.#lockFile) : writeFile(this.#lockFile, lock));
    await this.#init(false);
  }

  /** After init, or after what init made has been put back. */
  async readBackend(): Promise<void> {
    const { object, checkout } = this.#options;
    this.#backend = await initializedBackend(checkout, object);
    const [file, variables] = [...checkout.laterFiles].find(([, names]) => names.length > 0) ?? [];
    if (this.#backend.type !== 'remote' || !variables) return;
    throw new Error(
      `with the backend "remote", ${file ?? ''} would override ${variables.join(', ')}: set each only once`,
    );
  }

  get backend(): InitializedBackend {
    if (!this.#backend) throw new TypeError('the module has not been initialized');
    return this.#backend;
  }

  /** Returns what it printed, and whether it has changes. */
  async plan({ destroy, unlocked }: PlanOptions): Promise<{ text: string; hasChanges: boolean }> {
    const { object } = this.#options;
    const args = [
      ...[
        'plan',
        ...PLAIN,
        '-detailed-exitcode',
        `-lock=${!unlocked && (object.spec.plan?.lock ?? true)}`,
        this.#lockTimeout,
      ],
      ...(this.backend.isRemote ? [] : [`-out=${PLAN_FILE}`]),
      ...(await this.#planningArguments(destroy)),
    ];
    const { code, stdout } = await this.#locking(args, { alsoAccepts: CHANGES_PRESENT });
    return { text: stdout, hasChanges: code === CHANGES_PRESENT };
  }

  async show(format: 'json' | 'human'): Promise<string> {
    return (await this.#options.cli.run(['show', format === 'json' ? '-json' : '-no-color', PLAN_FILE])).stdout;
  }

  async apply(destroy: boolean, logsValues: boolean): Promise<void> {
    const { object } = this.#options;
    const { parallelism } = object.spec;
    const args = ['apply', ...PLAIN, '-auto-approve', this.#lockTimeout];
    if (parallelism > 0) args.push(`-parallelism=${parallelism}`);
    const run = (...more: string[]): Promise<CommandResult> =>
      this.#locking([...args, ...more], { logs: logsValues ? () => true : progressFilter() });
    if (this.backend.isRemote) {
      await run(...(await this.#planningArguments(destroy)));
      return;
    }
    // Newer CLIs refuse a plan unless they get its variable files again, and older ones refuse the files.
    await run(...(await this.#variableArguments()), PLAN_FILE).catch((error: unknown) => {
      if (!(error instanceof CommandError && error.message.includes("Can't set variables when applying"))) throw error;
      return run(PLAN_FILE);
    });
  }

  async pullState(): Promise<State> {
    const { checkout, cli, client } = this.#options;
    const plain = checkout.stateSecret && (await readPlainState(client, checkout.stateSecret, MAX_OUTPUT_BYTES));
    return plain ?? parseState((await cli.run(['state', 'pull'], { essential: true })).stdout);
  }

  /** The CLI refuses a state that is older than the stored one, or of another lineage. */
  async pushState(state: string, ownHostname: string | undefined): Promise<void> {
    await this.#locking(
      ['state', 'push', '-no-color', this.#lockTimeout, '-'],
      { essential: true, input: state },
      ownHostname,
    );
  }

  async variableFiles(): Promise<string[]> {
    const { object, checkout } = this.#options;
    const files = [];
    for (const name of object.spec.tfVarsFiles ?? []) {
      const file = confined(checkout.root, name, 'the artifact');
      if ((await typeOf(file)) !== 'file') throw new Error(`the artifact has no variable file "${name}"`);
      files.push(file);
    }
    return files;
  }

  get #lockFile(): string {
    return path.join(this.#options.checkout.directory, LOCK_FILE);
  }

  #init(upgrade: boolean): Promise<CommandResult> {
    const args = ['init', ...PLAIN, `-upgrade=${upgrade}`, ...(this.#mayBeRemote ? [] : ['-reconfigure'])];
    return this.#locking(args, { env: this.#options.checkout.initEnv });
  }

  get #mayBeRemote(): boolean {
    const { cloud, backendConfig } = this.#options.object.spec;
    return cloud !== undefined || backendConfig?.disable === true;
  }

  /** A file on the command line beats those that the CLI finds by itself. The backend `remote` takes none. */
  async #variableArguments(): Promise<string[]> {
    const ours = this.#options.checkout.laterFiles.size > 0 && this.backend.type !== 'remote' ? [VARIABLES_FILE] : [];
    return [...ours, ...(await this.variableFiles())].map((file) => `-var-file=${file}`);
  }

  async #planningArguments(destroy: boolean): Promise<string[]> {
    const targets = (this.#options.object.spec.targets ?? []).map((target) => `-target=${target}`);
    return [...(destroy ? ['-destroy'] : []), ...targets, ...(await this.#variableArguments())];
  }

  /** A state file in the artifact seeds a new backend. Left in place, each init would copy it over the real state. */
  async #setCommittedStateAside(): Promise<string | undefined> {
    const { checkout } = this.#options;
    const file = path.join(checkout.directory, COMMITTED_STATE);
    if (this.#mayBeRemote || !checkout.files.has(file)) return undefined;
    await rename(file, `${file}.seed`);
    return `${file}.seed`;
  }

  /** Runs a command, and once more if a lock that may be broken stopped it. */
  async #locking(args: string[], options?: CommandOptions, ownHostname?: string): Promise<CommandResult> {
    const { cli, mayBreak, onBrokenLock } = this.#options;
    try {
      return await cli.run(args, options);
    } catch (error) {
      const lock = error instanceof CommandError ? error.lock : undefined;
      if (!lock || !(mayBreak(lock) || hostnameOf(lock) === ownHostname)) throw error;
      await this.#unlock(lock, args[0] === 'init');
      onBrokenLock(lock.id);
      return cli.run(args, options);
    }
  }

  async #unlock({ id }: LockInfo, duringInit: boolean): Promise<void> {
    const { object, checkout, cli, client } = this.#options;
    const { location, text = '' } = checkout.backend;
    const named = /backend\s+"kubernetes"[^]*?\bnamespace\s*=\s*"([\w-]+)"/.exec(text)?.[1];
    if (await unlockLease(client, location?.namespace ?? named ?? object.metadata.namespace, id)) return;
    // The failed init has set up the backend, but not the providers, without which force-unlock does not start.
    if (duringInit) await cli.run(['init', ...PLAIN, '-backend=false']).catch(() => undefined);
    await cli.run(['force-unlock', '-no-color', '-force', '--', id], { essential: true });
  }
}
