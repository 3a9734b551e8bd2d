import { spawn } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import path from 'node:path';
import { eventually } from '@pentad/shared-runtime/testing';
import { findProgram } from '@pentad/toolchain/command';
import { UserError } from '@pentad/toolchain/workspace';
import { reapLater } from './reaper.ts';

export interface ChildOptions {
  /** Added to PATH, which is all that it inherits: the user's proxies and cloud credentials stay out. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
  /** Its output is appended here too. */
  logFile?: string;
  /** What to call it in errors. The program's name by default. */
  name?: string;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface RunResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** In a test, a Go CLI lives too briefly to be worth collecting its garbage or starting threads. Elsewhere it runs as shipped. */
export const BRIEF_CLI: Record<string, string> =
  process.env.NODE_ENV === 'test' ? { GOGC: 'off', GOMAXPROCS: '1' } : {};

const KEPT_CHARACTERS = 32 * 2 ** 20;
const STOP_GRACE_MS = 40_000;

/** A program that ends, with all that it started, when this process does. */
export class Child implements AsyncDisposable {
  readonly name: string;
  readonly pid: number;
  /** Settles once it has ended and all its output has been read. */
  readonly exited: Promise<Exit>;
  readonly #output = { stdout: '', stderr: '', both: '' };
  readonly #ended = new AbortController();
  #running = true;

  constructor(program: string, args: readonly string[], { env, cwd, input, logFile, name }: ChildOptions = {}) {
    this.name = name ?? path.basename(program);
    const child = spawn(locate(program), args, { cwd, env: { PATH: process.env.PATH, ...env }, detached: true });
    child.on('error', () => undefined);
    if (child.pid === undefined) throw new Error(`cannot start ${program}`);
    this.pid = child.pid;
    const spare = reapLater(child.pid);
    const log = logFile === undefined ? undefined : createWriteStream(logFile, { flags: 'a' });
    log?.on('error', () => undefined);
    child.stdin.on('error', () => undefined).end(input);
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text: string) => {
        this.#output[stream] = append(this.#output[stream], text);
        this.#output.both = append(this.#output.both, text);
        log?.write(text);
      });
    }
    child.on('exit', () => {
      this.#killGroup();
      this.#running = false;
      spare();
    });
    this.exited = new Promise((resolve) => {
      child.on('close', (code, signal) => {
        log?.end();
        this.#ended.abort(new Error(`${this.name} ended with ${signal ?? `exit code ${code ?? ''}`}:\n${this.tail()}`));
        resolve({ code, signal });
      });
    });
  }

  get running(): boolean {
    return this.#running;
  }

  /** Both streams so far, as they arrived. */
  get output(): string {
    return this.#output.both;
  }

  tail(lines = 20): string {
    return this.output.slice(-20_000).trimEnd().split('\n').slice(-lines).join('\n');
  }

  /** Like `eventually`, but fails at once, with its last output, if the program ends. */
  until<T>(check: () => T | Promise<T>): Promise<Exclude<T, false>> {
    const explain = (): string => `${this.name} last wrote:\n${this.tail()}`;
    return eventually(check, { timeoutMs: 120_000, signal: this.#ended.signal, explain });
  }

  async result(): Promise<RunResult> {
    const { code } = await this.exited;
    return { code, stdout: this.#output.stdout, stderr: this.#output.stderr };
  }

  signal(signal: NodeJS.Signals): void {
    this.#send(this.pid, signal);
  }

  /** SIGTERM, and SIGKILL only if that is ignored. */
  async stop(): Promise<Exit> {
    this.signal('SIGTERM');
    const patience = setTimeout(() => this.#killGroup(), STOP_GRACE_MS);
    return this.exited.finally(() => clearTimeout(patience));
  }

  kill(): Promise<Exit> {
    this.#killGroup();
    return this.exited;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
  }

  #killGroup(): void {
    this.#send(-this.pid, 'SIGKILL');
  }

  #send(target: number, signal: NodeJS.Signals): void {
    try {
      if (this.#running) process.kill(target, signal);
    } catch {
      // It has ended, and Node has not said so yet.
    }
  }
}

/** Runs a program to its end, whatever its exit code. */
export function run(program: string, args: readonly string[], options?: ChildOptions): Promise<RunResult> {
  return new Child(program, args, options).result();
}

function locate(program: string): string {
  const location = program.includes('/') ? program : findProgram(program, process.env);
  if (location !== undefined) return location;
  throw new UserError(`${program} is not on PATH. docs/development.md says how to get it.`);
}

function append(text: string, more: string): string {
  return (text.length > KEPT_CHARACTERS ? text.slice(-KEPT_CHARACTERS / 2) : text) + more;
}
