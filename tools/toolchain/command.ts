import { parseArgs, type ParseArgsOptionsConfig } from 'node:util';
import { UserError } from './workspace.js';

export { createEnvironment, findConda } from './setup/conda.js';
export { guard } from './setup/lifetime.js';
export { withLock } from './setup/lock.js';
export { findProgram, runInForeground } from './setup/programs.js';

export const PROVIDER_OPTION = { provider: { type: 'string', multiple: true } } as const;

type Options<Config extends ParseArgsOptionsConfig> = ReturnType<typeof parseArgs<{ options: Config }>>['values'];

/** Parses the command line, answers `--help`, and reports a `UserError` without a stack trace. */
export async function runCommand<const Config extends ParseArgsOptionsConfig>(
  { usage, options }: { usage: string; options: Config },
  main: (options: Options<Config>) => Promise<void>,
): Promise<void> {
  if (process.argv.includes('--help')) console.log(`Usage: ${usage}`);
  else await reportUserErrors(() => main(parseOptions(options, usage)));
}

export async function reportUserErrors(main: () => Promise<void>): Promise<void> {
  try {
    await main();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

function parseOptions<Config extends ParseArgsOptionsConfig>(options: Config, usage: string): Options<Config> {
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    throw new UserError(`${(error as Error).message}\nUsage: ${usage}`, { cause: error });
  }
}
