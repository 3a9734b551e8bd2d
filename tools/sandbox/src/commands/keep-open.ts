import { rmSync } from 'node:fs';
import path from 'node:path';
import { UserError, writeAtomically } from '@pentad/toolchain/workspace';
import { diffEnvironment } from '../providers/pentad.ts';
import type { Stage } from './stage.ts';

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Removes the `ready` file of an earlier sandbox, so that no one takes it for this one's. */
export function clearReady(directory: string): void {
  try {
    rmSync(path.join(directory, 'ready'), { force: true });
  } catch (error) {
    throw new UserError(`Cannot use ${directory} as the sandbox's folder: ${(error as Error).message}`);
  }
}

/** Writes `kubeconfig`, `env` and then `ready`, says how to use them, and stays up until interrupted. */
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
  const tools = process.env.PENTAD_ENV && `export PATH=${quote(path.join(process.env.PENTAD_ENV, 'bin'))}:"$PATH"\n`;
  const script = variables.map(([name, value]) => `export ${name}=${quote(value)}\n`).join('') + (tools ?? '');
  await writeAtomically(file('kubeconfig'), sandbox.kubeconfigText(), 0o600);
  await writeAtomically(file('env'), script, 0o600);
  sandbox.defer(() => clearReady(directory));
  const held = hold();
  await writeAtomically(file('ready'), '');
  narrator.chapter('The sandbox is up. Ctrl-C ends it');
  narrator.say(`In another shell:\n  . ${quote(file('env'))}\n  ${commands.join('\n  ')}`);
  narrator.say(`Logs are in ${path.join(sandbox.access.directory, 'logs')}`);
  return held;
}
