import { randomUUID } from 'node:crypto';
import { describeError, Failure, step, truncate, type Edits, type Run } from '@pentad/shared-runtime';
import { deadline } from '@pentad/shared-runtime/time';
import { wantsGlassBroken } from '../api/glass.ts';
import { REASON } from '../api/names.ts';
import type { Terraform } from '../api/resources.ts';
import type { RunnerHandle, Waiter } from '../pods/runners.ts';
import {
  CHUNK_BYTES,
  LOG_LIMITS,
  type Description,
  type Step,
  type StepFailure,
  type StepResult,
} from '../protocol/messages.ts';
import type { Services } from '../services.ts';
import { describeLock, recordLocks } from './status/locks.ts';
import { showStage, STAGE, warn } from './status/messages.ts';

export interface StepOptions {
  id?: string;
  timeoutMs?: number;
  /** The run's by default. */
  signal?: AbortSignal;
}

const CLEANUP_TIMEOUT_MS = 60_000;

/** A pass's hold on its runner. */
export class RunnerSession implements AsyncDisposable {
  readonly handle: RunnerHandle;
  readonly #run: Run<Terraform>;

  constructor(run: Run<Terraform>, handle: RunnerHandle) {
    this.handle = handle;
    this.#run = run;
  }

  /** Throws when the step fails. */
  async take(request: Step, options?: StepOptions): Promise<StepResult> {
    const result = await this.attempt(request, options);
    if (result.unknown) throw new Failure(REASON.runnerFailed, 'The runner is too old for this step');
    if (result.failure) throw new Failure(result.failure.reason, result.failure.message);
    return result;
  }

  /** Throws only when the step's outcome is unknown. */
  async attempt(request: Step, options: StepOptions = {}): Promise<StepResult> {
    const { clock, log } = this.#run;
    const { id = randomUUID(), timeoutMs, signal = this.#run.signal } = options;
    using limit = deadline(clock, {
      timeoutMs,
      subject: `the runner's step ${Object.keys(request).join()}`,
      parent: signal,
    });
    const chunks: Uint8Array[] = [];
    let [room, lines] = [request.planJson?.maxBytes ?? 0, 0];
    return await step({ reason: REASON.runnerFailed }, async () => {
      for await (const event of this.handle.runner.run({ id, ...request }, limit.signal)) {
        if (event.log !== undefined && ++lines <= LOG_LIMITS.lines) {
          log.info({ source: 'cli' }, truncate(event.log, LOG_LIMITS.lineLength));
        }
        if (event.data) {
          if (room <= 0 || event.data.length > room) throw new Error('the runner sent more than was asked for');
          // Only the last chunk is short.
          room -= Math.max(event.data.length, CHUNK_BYTES);
          // A view would keep its whole message in memory.
          chunks.push(new Uint8Array(event.data));
        }
        if (!event.result) continue;
        const { result } = event;
        recordLocks(this.#run, result);
        return { ...result, failure: result.failure && (await this.#explain(result.failure)), data: chunks };
      }
      throw new Error('the runner ended a step with no result');
    });
  }

  /** Cleans up after the pass, unless the runner still has something that the next one needs. */
  async release(): Promise<void> {
    const run = this.#run;
    if (run.signal.aborted || run.object.status?.applying) return;
    const description = await this.handle.runner.describe(run.signal);
    if (description.holdsUnsavedState) return;
    await this.#cleanUp(description).catch((error: unknown) => {
      if (run.signal.aborted) throw error;
      warn(run, REASON.runnerFailed, `Cannot clean up the runner: ${describeError(error)}`);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.release().catch((error: unknown) => this.#run.log.info({ error }, 'leaving the runner as it is'));
    this.handle[Symbol.dispose]();
  }

  async #cleanUp({ busyWith, spent }: Description): Promise<void> {
    // It can be busy only with a setup that has overrun its time, or a shell session that was called off.
    if (this.#run.object.spec.alwaysCleanupRunnerPod || spent || busyWith) {
      await this.handle.retire({ abandonedLock: spent && !busyWith });
      return;
    }
    // A budget that outlasted its apply would hold up node drains for as long as the Pod stays.
    await this.handle.blockEviction(false);
    await this.take({ finish: {} }, { timeoutMs: CLEANUP_TIMEOUT_MS });
  }

  /** Puts first what `kubectl get`, which shows only one line, should say. */
  async #explain(failure: StepFailure): Promise<StepFailure> {
    // In place of the CLI's advice, which is to run with no lock.
    const cause = failure.lockId
      ? `${describeLock(failure)}. ${failure.message.split('\n', 1).join()}`
      : failure.message;
    const ending = failure.stopping && (await this.handle.ending?.());
    return { ...failure, message: ending ? `The runner Pod was stopped (${ending}). ${cause}` : cause };
  }
}

/** The object's runner, started if need be, and idle. */
export async function openSession(
  run: Run<Terraform>,
  revision: string,
  { runners, edits, lookups }: Pick<Services, 'runners' | 'edits' | 'lookups'>,
): Promise<RunnerSession> {
  const request = { waiter: waiterOf(run, edits), revision, inputVersions: lookups.podInputVersions(run.object) };
  return new RunnerSession(run, await runners.acquire(run, request));
}

/** That very runner, busy or not. Throws `RunnerLost` if it has ended. */
export async function reopenSession(
  run: Run<Terraform>,
  uid: string,
  { runners, edits }: Pick<Services, 'runners' | 'edits'>,
): Promise<RunnerSession> {
  return new RunnerSession(run, await runners.reattach(run, uid, waiterOf(run, edits)));
}

export function waiterOf(run: Run<Terraform>, edits: Edits<Terraform>): Waiter {
  const { object } = run;
  const isEdited = (latest: Terraform): boolean =>
    edits.isOvertaken(object) || wantsGlassBroken(latest) !== wantsGlassBroken(object);
  return {
    untilEdited: () => edits.until(run, isEdited),
    onDelay: (obstacle) => showStage(run, obstacle ?? (object.status?.applying ? STAGE.applying : STAGE.started)),
  };
}

/** A part of a result that its step always has. */
export function required<T>(part: T | undefined): T {
  if (part === undefined) throw new Failure(REASON.runnerFailed, 'The runner sent an incomplete result');
  return part;
}
