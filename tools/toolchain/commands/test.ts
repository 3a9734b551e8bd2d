import path from 'node:path';
import { runInForeground } from '../command.ts';
import { ROOT, selectProviders, UserError } from '../workspace.js';

/** Turns `--provider NAME` into the provider's folder. Everything else is jest's. */
function jestArguments(args: string[]): string[] {
  const words = args.flatMap((arg) => (arg.startsWith('--provider=') ? arg.split('=', 2) : [arg]));
  const chosen = words.flatMap((word, index) => (word === '--provider' ? [words[index + 1] ?? ''] : []));
  const rest = words.filter((word, index) => word !== '--provider' && words[index - 1] !== '--provider');
  const folders = chosen.length > 0 ? selectProviders(chosen).map((name) => `packages/${name}/`) : [];
  return [...folders, ...rest];
}

try {
  const jest = path.join(ROOT, 'node_modules/jest/bin/jest.js');
  const flags = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
  const args = [...flags, jest, ...jestArguments(process.argv.slice(2))];
  process.exitCode = await runInForeground(process.execPath, args, { cwd: ROOT });
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
