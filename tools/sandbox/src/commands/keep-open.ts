import { rmSync } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import path from 'node:path';
import { buildPackage } from '@pentad/toolchain/bundle';
import { commandsOf, packageDirectory, UserError, writeAtomically } from '@pentad/toolchain/workspace';
import { shellWord } from '../process/shell.ts';
import { diffEnvironment } from '../providers/pentad.ts';
import type { Stage } from './stage.ts';

/** Removes the `ready` file of an earlier sandbox, so that no one takes it for this one's. */
export function clearReady(directory: string): void {
  try {
    rmSync(path.join(directory, 'ready'), { force: true });
  } catch (error) {
    throw new UserError(`Cannot use ${directory} as the sandbox's folder: ${(error as Error).message}`);
  }
}

/** Makes `pentad` and the providers' own commands. */
async function linkCommands(folder: string, providers: string[]): Promise<void> {
  await mkdir(folder, { recursive: true });
  await buildPackage(packageDirectory('cli'));
  for (const name of ['cli', ...providers]) {
    for (const [command, bundle] of commandsOf(name)) {
      await rm(path.join(folder, command), { force: true });
      await symlink(path.join(packageDirectory(name), bundle), path.join(folder, command));
    }
  }
}

/** Writes `bin`, `kubeconfig`, `env` and then `ready`, says how to use them, and stays up until interrupted. */
export async function keepOpen(
  { sandbox, narrator, services, hold }: Stage,
  options: { directory?: string; commands?: string[] } = {},
): Promise<never> {
  const { directory = sandbox.directory(), commands = ['kubectl get crds'] } = options;
  const file = (name: string): string => path.join(directory, name);
  const variables: [string, string][] = [
    ['KUBECONFIG', file('kubeconfig')],
    ...Object.entries(diffEnvironment(sandbox, services)),
    ...[...services.values()].flatMap(({ exports = {} }) => Object.entries(exports)),
  ];
  await linkCommands(file('bin'), [...services.keys()]);
  const folders = [file('bin'), ...(process.env.PENTAD_ENV ? [path.join(process.env.PENTAD_ENV, 'bin')] : [])];
  const tools = `export PATH=${shellWord(folders.join(path.delimiter))}:"$PATH"\n`;
  const script = variables.map(([name, value]) => `export ${name}=${shellWord(value)}\n`).join('') + tools;
  await writeAtomically(file('kubeconfig'), sandbox.kubeconfigText(), 0o600);
  await writeAtomically(file('env'), script, 0o600);
  sandbox.defer(() => clearReady(directory));
  const held = hold();
  await writeAtomically(file('ready'), '');
  narrator.chapter('The sandbox is up. Ctrl-C ends it');
  narrator.say(`In another shell:\n  . ${shellWord(file('env'))}\n  ${commands.join('\n  ')}`);
  narrator.say(`Logs are in ${path.join(sandbox.access.directory, 'logs')}`);
  return held;
}
