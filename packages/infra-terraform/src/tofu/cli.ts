import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { MIB } from '@pentad/shared-runtime/data';
import type { Environment } from '@pentad/shared-runtime/http';
import type { Binary } from './environment.ts';
import {
  errorsIn,
  failedToSaveState,
  lockIn,
  lostProvider,
  mayHaveLeftLock,
  stateIn,
  type LockInfo,
} from './output.ts';

export interface CliOptions {
  binary: Binary;
  directory: string;
  env: Environment;
  /** When it fires, the running command gets one SIGTERM and is waited for, and no other starts. */
  stopping: AbortSignal;
  log: (line: string) => void;
  /** Called when a command may have left the state locked. */
  onAbandonedLock: () => void;
}

export interface CommandOptions {
  env?: Environment;
  /** Which lines of its standard output to log. None by default. */
  logs?: (line: string) => boolean;
  /** An exit code that is no failure, beside 0. */
  alsoAccepts?: number;
  /** Runs to its end even while the runner stops, because it saves what was done. */
  essential?: boolean;
  input?: string;
}

export interface CommandResult {
  code: number;
  stdout: string;
}

export class CommandError extends Error {
  override readonly name = 'CommandError';
  /** The lock that stopped it. */
  readonly lock: LockInfo | undefined;
  /** It was stopped from outside, so its failure says nothing about what it was given. */
  readonly interrupted: boolean;
  /** It or one of its providers ended with no chance to record what it had done. */
  readonly diedInWork: boolean;
  /** The backend did not take its state. */
  readonly lostState: boolean;
  readonly #stderr: string;

  constructor(summary: string, printed: string, { interrupted, crashed }: { interrupted: boolean; crashed: boolean }) {
    // Some commands colour their errors, even on a pipe.
    const stderr = stripVTControlCharacters(printed);
    // On one line with the summary, since `kubectl get` shows no other.
    super([summary, errorsIn(stderr).replace(/^Error: /, '')].filter(Boolean).join(': '));
    this.interrupted = interrupted;
    this.lock = lockIn(stderr);
    this.diedInWork = crashed || lostProvider(stderr);
    this.lostState = failedToSaveState(stderr);
    this.#stderr = stderr;
  }

  printedState(): string | undefined {
    return this.lostState ? stateIn(this.#stderr) : undefined;
  }
}

export const MAX_OUTPUT_BYTES = 256 * MIB;

/** Terraform or OpenTofu in one folder. */
export class Cli {
  readonly binary: Binary;
  readonly #options: CliOptions;

  constructor(options: CliOptions) {
    this.binary = options.binary;
    this.#options = options;
  }

  async run(
    args: readonly string[],
    { env, logs, alsoAccepts, essential, input }: CommandOptions = {},
  ): Promise<CommandResult> {
    const { binary, directory, stopping, log, onAbandonedLock } = this.#options;
    const name = [binary.engine, ...args.slice(0, 2).filter((arg) => !arg.startsWith('-'))].join(' ');
    if (!essential) stopping.throwIfAborted();
    const child = spawn(binary.path, args, {
      cwd: directory,
      env: { ...this.#options.env, ...env },
    });
    child.stdin.on('error', () => undefined).end(input);
    // A second signal would make it quit without saving the state.
    const interrupt = (): boolean => child.kill('SIGTERM');
    if (!essential) stopping.addEventListener('abort', interrupt, { once: true });
    if (logs) createInterface({ input: child.stdout }).on('line', (line) => logs(line) && log(line));
    const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
    await once(child, 'close')
      .catch((cause: unknown) => {
        // The kernel reports a missing loader as if the program itself were missing.
        throw new Error(`Cannot start ${binary.path}; check that it is built for this image's platform and C library`, {
          cause,
        });
      })
      .finally(() => stopping.removeEventListener('abort', interrupt));

    const { exitCode: code, signalCode } = child;
    const crashed = code === null || isCrash(code, stderr.text());
    if (crashed || mayHaveLeftLock(stderr.text())) onAbandonedLock();
    const ending = { crashed, interrupted: code === null || stopping.aborted };
    if (code === null) {
      const hint = signalCode === 'SIGKILL' ? ', as when the runner reaches its memory limit' : '';
      throw new CommandError(`${name} was ended by ${signalCode ?? 'a signal'}${hint}`, stderr.text(), ending);
    }
    if (crashed || (code !== 0 && code !== alsoAccepts)) {
      throw new CommandError(`${name} ${stopping.aborted ? 'was interrupted' : 'failed'}`, stderr.text(), ending);
    }
    if (stdout.overflowed()) throw new Error(`${name} printed more than the limit of 256 MiB`);
    return { code, stdout: stdout.text() };
  }
}

/** The CLI's own codes end at 2, which is also that of a fatal error in Go's runtime. A panic gives 11. */
function isCrash(code: number, stderr: string): boolean {
  return code > 2 || (code === 2 && /^goroutine \d+ /m.test(stderr));
}

/** Keeps reading past the limit, since a closed pipe would kill the command. */
function collect(stream: NodeJS.ReadableStream): { text(): string; overflowed(): boolean } {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_OUTPUT_BYTES) chunks.push(chunk);
  });
  return { text: () => Buffer.concat(chunks).toString(), overflowed: () => size > MAX_OUTPUT_BYTES };
}
