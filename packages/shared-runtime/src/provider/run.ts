import { collectDefaultMetrics } from 'prom-client';
import { describeError, SetupError } from '../base/errors.ts';
import { createLogger, type Logger } from '../base/logger.ts';
import { closestName } from '../base/suggest.ts';
import { programmingErrorIn } from '../controller/outcome.ts';
import type { PlannedChange } from '../diff/change.ts';
import type { Flags } from '../flags/flag.ts';
import { describeFlags, parseFlags, type ParsedFlags } from '../flags/parse.ts';
import type { StandardFlagValues } from '../flags/standard.ts';
import { JOB_COMMAND, type Job } from '../jobs/job.ts';
import { serveJobs } from '../jobs/serve-jobs.ts';
import { Manager } from '../manager/manager.ts';
import { loggerFor, managerOptions } from './options.ts';
import type { FlagsOf, Provider } from './provider.ts';

/** Something else that the program can do than control a cluster. */
export interface Command {
  /** What follows the command's name in `--help`. */
  usage: string;
  description: string;
  /** Resolves to the exit code. A `SetupError` is printed as one line, and exits with 1. */
  run(args: string[], host: Host): Promise<number>;
  /** For `diff`: its result as data. */
  plan?(args: string[], host: Host): Promise<PlannedChange[]>;
}

/** The program that a command is part of. */
export interface Host {
  commands: Record<string, Command | undefined>;
  setup(manager: Manager, flags: ParsedFlags<Flags>): void | Promise<void>;
}

export interface Program<Values> {
  /** Adds the controllers. Nothing runs until it has returned. */
  setup(manager: Manager, flags: Values): void | Promise<void>;
  /** Derives standard flags from the provider's own, before the manager is made. */
  adjustFlags?(flags: Values, given: ReadonlySet<string>): Values;
  commands?: Record<string, Command>;
  /** Every job that is given to `manager.jobs`. */
  jobs?: readonly Job[];
  /** For a program that is a command of another. The process's own by default. */
  args?: string[];
}

/** A provider's whole `main`: flags, signals, the manager and the exit code. */
export async function runProvider<Own extends Flags>(
  provider: Provider<Own>,
  program: Program<FlagsOf<Provider<Own>>>,
): Promise<never> {
  const [first = '', ...rest] = program.args ?? process.argv.slice(2);
  const command = new Map(Object.entries(program.commands ?? {})).get(first);
  let exitCode = 0;
  try {
    if (command) exitCode = await command.run(rest, hostOf(program));
    else if (first === JOB_COMMAND) await serveJobs(program.jobs ?? []);
    else await control(provider, program);
  } catch (error) {
    const stack = error instanceof SetupError ? undefined : programmingErrorIn(error)?.stack;
    process.stderr.write(`${provider.name}: ${stack ?? describeError(error)}\n`);
    exitCode = 1;
  }
  // Writes to a pipe are asynchronous, and exiting would cut them off.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit(exitCode);
}

function hostOf<Values>(program: Program<Values>): Host {
  return {
    commands: program.commands ?? {},
    setup: (manager, { values, given }) =>
      program.setup(manager, program.adjustFlags?.(values as Values, given) ?? (values as Values)),
  };
}

async function control<Own extends Flags>(
  provider: Provider<Own>,
  program: Program<FlagsOf<Provider<Own>>>,
): Promise<void> {
  const [first = '', ...rest] = program.args ?? process.argv.slice(2);
  const isWord = /^[a-z]/i.test(first);
  if (isWord && first !== 'help' && first !== 'version') throw unknownCommand(first, program.commands);
  const args = isWord ? [`--${first}`, ...rest] : (program.args ?? process.argv.slice(2));
  const { values, given, ignored, positionals } = parseFlags(provider.flagSet, args);
  const flags = program.adjustFlags?.(values, given) ?? values;
  const standard = flags as StandardFlagValues;
  if (standard.help || standard.version) {
    process.stdout.write(standard.help ? helpText(provider, program.commands) : `${provider.version}\n`);
    return;
  }
  if (positionals.length > 0) {
    throw new SetupError(
      `unexpected argument "${positionals.join(' ')}"; a boolean flag takes its value as --name=false`,
    );
  }
  const log = loggerFor(standard, given, provider.logTimeAlias);
  const stop = stopOnSignals(log);
  if (ignored.length > 0) log.warn({ flags: ignored }, 'ignoring flags that have no meaning here');
  const manager = new Manager(await managerOptions(provider, standard, { log, env: process.env }));
  collectDefaultMetrics({ register: manager.metrics.registry, eventLoopMonitoringPrecision: 100 });
  await program.setup(manager, flags);
  log.info({ version: provider.version }, `starting ${provider.name}`);
  await manager.run(stop);
  log.info('stopped');
}

function unknownCommand(word: string, commands: Record<string, Command> = {}): SetupError {
  const known = [...Object.keys(commands), 'help', 'version'];
  const meant = closestName(word, known);
  return new SetupError(
    `unknown command "${word}"; ${meant ? `did you mean ${meant}? ` : ''}The commands are ${known.join(', ')}`,
  );
}

function helpText<Own extends Flags>(provider: Provider<Own>, commands: Record<string, Command> = {}): string {
  const { name, version, description, flagSet } = provider;
  const usages = Object.entries(commands).map(
    ([word, command]) => `  ${name} ${word} ${command.usage}\n      ${command.description}\n`,
  );
  const usage = `Usage:\n  ${name} [flags]\n      Run the controller.\n${usages.join('')}`;
  return `${name} ${version}\n${description}\n\n${usage}\n${describeFlags(flagSet)}`;
}

/** Fires on the first SIGTERM or SIGINT. A second one, or an error that nothing caught, exits with 1 at once. */
function stopOnSignals(log: Logger = createLogger()): AbortSignal {
  const stop = new AbortController();
  const die = (error: unknown): never => {
    log.fatal({ error, stack: programmingErrorIn(error)?.stack }, 'exiting at once');
    process.exit(1);
  };
  const onSignal = (signal: NodeJS.Signals): void => {
    if (stop.signal.aborted) die(new Error(`a second ${signal}`));
    log.info({ signal }, 'stopping');
    stop.abort(new Error('the program is stopping'));
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal).on('uncaughtException', die).on('unhandledRejection', die);
  return stop.signal;
}
