import path from 'node:path';
import { runInForeground } from './command.ts';
import { ROOT, selectProviders } from './workspace.js';

/** Takes each `--provider NAME` out of a command line. Everything else is jest's. */
export function splitProviders(args: readonly string[]): { providers: string[]; rest: string[] } {
  const words = args.flatMap((arg) => (arg.startsWith('--provider=') ? arg.split('=', 2) : [arg]));
  const chosen = words.flatMap((word, index) => (word === '--provider' ? [words[index + 1] ?? ''] : []));
  const rest = words.filter((word, index) => word !== '--provider' && words[index - 1] !== '--provider');
  return { providers: chosen.length > 0 ? selectProviders(chosen) : [], rest };
}

/** Resolves to jest's exit code. */
export function runJest(args: readonly string[], env = process.env): Promise<number> {
  const jest = path.join(ROOT, 'node_modules/jest/bin/jest.js');
  const flags = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
  return runInForeground(process.execPath, [...flags, jest, ...args], { cwd: ROOT, env });
}
