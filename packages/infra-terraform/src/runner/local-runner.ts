import { abortable } from '@pentad/shared-runtime/time';
import {
  inChunks,
  LOG_LIMITS,
  type ArtifactChunk,
  type Description,
  type RunEvent,
  type Runner,
  type RunRequest,
  type Step,
} from '../protocol/messages.ts';
import type { RunnerHost } from './host.ts';
import { Executor } from './executor.ts';

/** One step's events, kept so that a caller can come late, or again. */
class Operation {
  readonly id: string;
  readonly prepares: boolean;
  readonly #events: RunEvent[] = [];
  #changed = Promise.withResolvers<undefined>();

  constructor(id: string, { prepare }: Step) {
    this.id = id;
    this.prepares = prepare !== undefined;
  }

  get done(): boolean {
    return this.#events.at(-1)?.result !== undefined;
  }

  emit(event: RunEvent): void {
    if (event.log !== undefined && this.#events.length >= LOG_LIMITS.lines) return;
    this.#events.push(event);
    this.#changed.resolve(undefined);
    this.#changed = Promise.withResolvers();
  }

  async *follow(signal: AbortSignal): AsyncGenerator<RunEvent> {
    for (let next = 0; next < this.#events.length || !this.done;) {
      const event = this.#events[next];
      if (event) {
        next++;
        yield event;
      } else await abortable(this.#changed.promise, signal);
    }
  }
}

/** Runs steps whether or not anyone listens, and each only once. */
export class LocalRunner implements Runner {
  readonly #stop = new AbortController();
  readonly #executor: Executor;
  #latest: Operation | undefined;
  #latestApply: Operation | undefined;
  #working: Promise<void> = Promise.resolve();

  constructor(host: RunnerHost) {
    this.#executor = new Executor(host, this.#stop.signal, {
      log: (line) => {
        host.log.info(line);
        this.#latest?.emit({ log: line });
      },
      data: (bytes) => {
        for (const data of inChunks(bytes)) this.#latest?.emit({ data });
      },
    });
  }

  describe(): Promise<Description> {
    const current = this.#latest?.done === false ? this.#latest : undefined;
    return Promise.resolve({
      ...this.#executor.describe(),
      busyWith: current?.id ?? '',
      preparing: current?.prepares ?? false,
    });
  }

  async upload(chunks: AsyncIterable<ArtifactChunk>): Promise<void> {
    this.#requireIdle();
    await this.#executor.receive(chunks);
  }

  async *run({ id, ...step }: RunRequest, signal: AbortSignal): AsyncGenerator<RunEvent> {
    const known = [this.#latest, this.#latestApply].find((operation) => operation?.id === id);
    if (known) yield* known.follow(signal);
    else if (Object.keys(step).length === 0) yield { result: { unknown: true } };
    else {
      this.#requireIdle();
      const operation = (this.#latest = new Operation(id, step));
      if (step.apply) this.#latestApply = operation;
      this.#working = this.#executor.perform(step).then((result) => operation.emit({ result }));
      yield* operation.follow(signal);
    }
  }

  /** Interrupts the CLI, waits for it, and tries once more to store any state that is only on disk. */
  async stop(): Promise<void> {
    this.#stop.abort(new Error('the runner is stopping'));
    await this.#working;
    await this.#executor.perform({ finish: {} });
  }

  #requireIdle(): void {
    this.#stop.signal.throwIfAborted();
    if (this.#latest?.done === false) throw new Error('the runner is busy with another step');
  }
}
