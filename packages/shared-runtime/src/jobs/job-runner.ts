import { fork, type ChildProcess } from 'node:child_process';
import type { Clock, Timer } from '../base/clock.ts';
import { abortable } from '../base/deadline.ts';
import { KeyedLock } from '../base/keyed-lock.ts';
import { Failure, Stalled } from '../controller/errors.ts';
import { JOB_COMMAND, JOB_HEAP_MIB, type Job, type JobReply, type JobRequest } from './job.ts';

const IDLE_MS = 5000;

/**
 * Runs jobs one at a time in a second process of the same program, which ends when it is idle. A thread would not do:
 * the chart's heap setting overrides a thread's limit.
 */
export class JobRunner {
  readonly #clock: Clock;
  readonly #turns = new KeyedLock();
  #child: ChildProcess | undefined;
  #idle: Timer | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Throws `Stalled`, with the reason `LimitExceeded`, when the job runs out of time or memory. */
  async run<Input, Output>(job: Job<Input, Output>, input: Input, signal: AbortSignal): Promise<Output> {
    if (job.isSmall?.(input)) return job.run(input);
    const turn = this.#turns.run('', () => this.#ask({ name: job.name, input }, signal));
    const reply = await abortable(turn, signal);
    if ('output' in reply) return reply.output as Output;
    const { name, reason, message } = reply.error;
    if (reason === undefined) throw new Error(message);
    throw name === 'Stalled' ? new Stalled(reason, message) : new Failure(reason, message);
  }

  close(): void {
    this.#idle?.cancel();
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }

  async #ask(request: JobRequest, signal: AbortSignal): Promise<JobReply> {
    signal.throwIfAborted();
    this.#idle?.cancel();
    const child = this.#child?.connected ? this.#child : (this.#child = start());
    const { promise, resolve, reject } = Promise.withResolvers<JobReply>();
    const ended = (code: number | null, by: NodeJS.Signals | null): void => reject(endOf(request, by ?? code));
    child.once('message', resolve).once('exit', ended).once('error', reject).send(request);
    try {
      const reply = await abortable(promise, signal);
      this.#idle = this.#clock.after(IDLE_MS, () => this.close());
      return reply;
    } catch (error) {
      this.close();
      throw error;
    } finally {
      child.off('message', resolve).off('exit', ended).off('error', reject);
    }
  }
}

function start(): ChildProcess {
  return fork(process.argv[1] ?? '', [JOB_COMMAND], {
    execArgv: [`--max-old-space-size=${JOB_HEAP_MIB}`],
    env: {},
    serialization: 'advanced',
    // A crash report could quote the input.
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  }).on('error', () => undefined);
}

function endOf({ name }: JobRequest, how: NodeJS.Signals | number | null): Error {
  // V8 aborts when its heap is full.
  if (how !== 'SIGABRT' && how !== 'SIGTRAP') return new Error(`the process for ${name} ended (${String(how)})`);
  return new Stalled('LimitExceeded', `Gave up ${name} at the limit of ${JOB_HEAP_MIB} MiB: make the input smaller`);
}
