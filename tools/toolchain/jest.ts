import { existsSync } from 'node:fs';
import { mkdtempDisposable, readFile } from 'node:fs/promises';
import os from 'node:os';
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

/** The programs under test keep every core busy, so V8's helper threads and last compiler would only take from them. */
const FOR_BUSY_CORES = ['--single-threaded-gc', '--no-turbofan', '--min-semi-space-size=32'];

/** What makes Node run jest with these arguments. */
export function jestArguments(args: readonly string[]): string[] {
  const flags = ['--experimental-vm-modules', '--disable-warning=ExperimentalWarning'];
  return [...flags, ...FOR_BUSY_CORES, path.join(ROOT, 'node_modules/jest/bin/jest.js'), ...args];
}

/** Resolves to jest's exit code. */
export function runJest(args: readonly string[], env = process.env): Promise<number> {
  return runInForeground(process.execPath, jestArguments(args), { cwd: ROOT, env });
}

/** More failed files than this are no matter of load. */
const MAX_RETRIED = 3;

/** Runs each failed file once more, alone. A test that waits for real programs can lose a race on a busy machine. */
export async function runJestWithRetry(args: readonly string[], env = process.env): Promise<number> {
  await using scratch = await mkdtempDisposable(path.join(os.tmpdir(), 'pentad-'));
  const report = path.join(scratch.path, 'report.json');
  const code = await runJest([...args, '--json', `--outputFile=${report}`], env);
  if (code === 0 || !existsSync(report)) return code;
  const { testResults } = JSON.parse(await readFile(report, 'utf8')) as { testResults: Record<string, string>[] };
  const failed = testResults.flatMap(({ name, status }) => (name && status === 'failed' ? [name] : []));
  if (failed.length === 0 || failed.length > MAX_RETRIED) return code;
  console.log(`These files failed, and run once more:\n${failed.join('\n')}`);
  return await runJest(['--runInBand', '--runTestsByPath', ...failed], env);
}
