import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BRIEF_CLI, Child } from '@pentad/sandbox';
import { extract } from 'tar';
import type { Phase, Run } from './model.ts';

interface Surroundings {
  scratch: string;
  proxy: string;
  modules: ReadonlyMap<string, string>;
}

/** Runs one run's configuration with the real OpenTofu, on a local copy of the workspace's state. */
export class Tofu implements AsyncDisposable {
  readonly #run: Run;
  readonly #root: string;
  readonly #directory: string;
  readonly #proxy: string;
  readonly #modules: ReadonlyMap<string, string>;

  /** `proxy` refuses everything, which keeps a module's source from leading off this machine. */
  constructor(run: Run, { scratch, proxy, modules }: Surroundings) {
    this.#run = run;
    this.#root = path.join(scratch, run.id);
    this.#directory = path.join(this.#root, run.workspace.workingDirectory);
    this.#proxy = proxy;
    this.#modules = modules;
  }

  async plan(): Promise<'changes' | 'none' | 'failed'> {
    const { plan, isDestroy, refreshOnly } = this.#run;
    await this.#prepare();
    if ((await this.#tofu(plan, ['init'])) !== 0) return 'failed';
    const mode = [...(isDestroy ? ['-destroy'] : []), ...(refreshOnly ? ['-refresh-only'] : [])];
    const code = await this.#tofu(plan, ['plan', '-detailed-exitcode', '-out=plan', '-var-file=run.tfvars', ...mode]);
    if (code === 0) return 'none';
    return code === 2 ? 'changes' : 'failed';
  }

  async showPlan(): Promise<string> {
    const shown = { log: '' };
    await this.#tofu(shown, ['show', '-json', 'plan']);
    return shown.log;
  }

  /** A failed apply may have changed the state too. */
  async apply(): Promise<{ failed: boolean; state?: string }> {
    const failed = (await this.#tofu(this.#run.apply, ['apply', 'plan'])) !== 0;
    const file = path.join(this.#directory, 'terraform.tfstate');
    return { failed, state: existsSync(file) ? await readFile(file, 'utf8') : undefined };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#root, { recursive: true, force: true });
  }

  async #prepare(): Promise<void> {
    const { configuration, workspace, variables } = this.#run;
    await mkdir(this.#directory, { recursive: true });
    const file = path.join(this.#root, 'upload.tar.gz');
    await writeFile(file, configuration.archive ?? '');
    await extract({ file, cwd: this.#root });
    await this.#resolveModules();
    const values = new Map(
      variables
        .filter(({ category }) => category === 'terraform')
        .map(({ key, value, hcl }) => [key, hcl ? value : JSON.stringify(value).replace(/([$%])\{/g, '$1$1{')]),
    );
    const files = {
      'run.tfvars': [...values].map(([key, value]) => `${key} = ${value}\n`).join(''),
      'zzz_override.tf': 'terraform {\n  backend "local" {}\n}\n',
      'terraform.tfstate': workspace.states.at(-1)?.text,
    };
    for (const [name, text] of Object.entries(files)) {
      if (text !== undefined) await writeFile(path.join(this.#directory, name), text);
    }
  }

  async #resolveModules(): Promise<void> {
    const root = path.join(this.#directory, 'main.tf.json');
    if (this.#modules.size === 0 || !existsSync(root)) return;
    let text = await readFile(root, 'utf8');
    for (const [source, folder] of this.#modules) text = text.replace(JSON.stringify(source), JSON.stringify(folder));
    await writeFile(root, text);
  }

  async #tofu(phase: Pick<Phase, 'log'>, args: string[]): Promise<number | null> {
    const { variables, canceled } = this.#run;
    if (canceled.signal.aborted) return null;
    const own = variables.filter(({ category }) => category === 'env').map(({ key, value }) => [key, value] as const);
    const offline = { HTTPS_PROXY: this.#proxy, HTTP_PROXY: this.#proxy, GIT_ALLOW_PROTOCOL: 'file' };
    const env = { ...Object.fromEntries(own), ...offline, HOME: this.#root, TF_INPUT: '0', TF_IN_AUTOMATION: '1' };
    const child = new Child('tofu', args, { cwd: this.#directory, env: { ...BRIEF_CLI, ...env } });
    const interrupt = (): void => child.signal('SIGINT');
    canceled.signal.addEventListener('abort', interrupt);
    const { code } = await child.exited;
    canceled.signal.removeEventListener('abort', interrupt);
    phase.log += child.output;
    return code;
  }
}
