import { resourceName, type Kind } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { backoffDelay } from '../base/backoff.ts';
import { pause, type Clock } from '../base/clock.ts';
import { TimeoutError } from '../base/deadline.ts';
import type { Logger } from '../base/logger.ts';
import { apiErrorOf, isKindNotServed } from '../client/api-error.ts';
import type { Client, ListOptions } from '../client/client.ts';
import type { WatchEvent } from '../client/watch-stream.ts';

const WATCH_TIMEOUT_SECONDS = 290;
// An idle watch gets a bookmark about once a minute.
const MAX_SILENCE_MS = 90_000;
const BACKOFF = { baseMs: 800, maxMs: 30_000 };
const BACKOFF_RESET_MS = 120_000;
const SHORTEST_WATCH_MS = 1000;
const CRD_POLL_MS = 5000;

/** Where a reflector puts what it learns. */
export interface Sink<T> {
  /** The version to watch from. */
  version(): string;
  /** Cuts an object down as soon as it arrives, so that a long list never sits in memory whole. */
  trim(object: T): T;
  listed(objects: T[], version: string): void;
  watched(event: WatchEvent<T>): void;
  failed(error: unknown): void;
}

export interface ReflectorOptions<T extends KubeObject> {
  kind: Kind<T>;
  selection: ListOptions;
  /** A missing CRD is expected, and only polled for. */
  optional: boolean;
  client: Client;
  clock: Clock;
  log: Logger;
}

/** Lists a kind, then watches it, for ever and through any failure. */
export class Reflector<T extends KubeObject> {
  readonly #options: ReflectorOptions<T>;
  readonly #sink: Sink<T>;
  #next: 'list' | 'check' | 'watch' = 'list';
  #unanswered = 0;
  #failures = 0;
  #retriedAt = -Infinity;
  #heardAt: number;

  constructor(options: ReflectorOptions<T>, sink: Sink<T>) {
    this.#options = options;
    this.#sink = sink;
    this.#heardAt = options.clock.now();
  }

  get silenceMs(): number {
    return this.#options.clock.now() - this.#heardAt;
  }

  async run(signal: AbortSignal): Promise<void> {
    const stopped = (): boolean => signal.aborted;
    while (!stopped()) {
      try {
        if (this.#next === 'list') await this.#list(signal);
        else if (this.#next === 'check') await this.#check(signal);
        else await this.#watch(signal);
      } catch (error) {
        const delayMs = stopped() ? 0 : this.#recover(error);
        if (delayMs > 0) await pause(this.#options.clock, delayMs, signal);
      }
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { client, kind, selection, clock } = this.#options;
    const objects: T[] = [];
    let version = '';
    for await (const page of client.with({ signal }).pages(kind, selection)) {
      for (const item of page.items) objects.push(this.#sink.trim(item));
      version = page.resourceVersion;
      this.#heardAt = clock.now();
    }
    this.#sink.listed(objects, version);
    this.#next = 'watch';
    this.#unanswered = 0;
  }

  /** A watch from a version that the server has not reached stays silent, as after etcd is restored from a snapshot. */
  async #check(signal: AbortSignal): Promise<void> {
    const { client, kind, selection } = this.#options;
    const pages = client.with({ signal }).pages(kind, { ...selection, metadataOnly: true, pageSize: 1 });
    for await (const { resourceVersion } of pages) {
      this.#next = BigInt(resourceVersion) < BigInt(this.#sink.version()) ? 'list' : 'watch';
      return;
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { client, kind, selection, clock } = this.#options;
    const startedAt = clock.now();
    const generation = client.connectionGeneration;
    const request = new AbortController();
    const stop = (): void => request.abort(signal.reason);
    const checkSilence = (): void => {
      const remainingMs = MAX_SILENCE_MS - (clock.now() - Math.max(startedAt, this.#heardAt));
      if (remainingMs > 0) timer = clock.after(remainingMs, checkSilence);
      else request.abort(new TimeoutError('the watch went silent'));
    };
    let timer = clock.after(MAX_SILENCE_MS, checkSilence);
    signal.addEventListener('abort', stop);
    const from = { resourceVersion: this.#sink.version(), timeoutSeconds: WATCH_TIMEOUT_SECONDS };
    try {
      for await (const event of client.watch(kind, { ...selection, ...from, signal: request.signal })) {
        this.#heardAt = clock.now();
        this.#unanswered = 0;
        if (event) this.#sink.watched(event);
      }
    } catch (error) {
      if (request.signal.reason instanceof TimeoutError) client.distrustConnections(generation);
      request.signal.throwIfAborted();
      throw error;
    } finally {
      timer.cancel();
      signal.removeEventListener('abort', stop);
    }
    if (this.#sink.version() === from.resourceVersion && clock.now() - startedAt < SHORTEST_WATCH_MS) {
      throw new Error('the watch closed at once, with no event');
    }
  }

  /** Decides the next step after a failure, and how long to wait for it. */
  #recover(error: unknown): number {
    const { kind, optional, clock, log } = this.#options;
    const expired = isExpired(error);
    const silent = error instanceof TimeoutError && this.#next === 'watch';
    // A server that was away may be back with an earlier etcd, whose versions can overtake ours before we ask.
    const wasAway = !silent && apiErrorOf(error)?.code !== 429 && ++this.#unanswered > 1;
    if (expired || wasAway || isKindNotServed(error)) this.#next = 'list';
    else if (this.#next === 'watch' && !apiErrorOf(error)) this.#next = 'check';
    if (!expired) this.#sink.failed(error);
    if (optional && isKindNotServed(error)) return CRD_POLL_MS;

    if (clock.now() - this.#retriedAt > BACKOFF_RESET_MS) this.#failures = 0;
    const routine = silent || (expired && this.#failures === 0);
    const askedMs = (apiErrorOf(error)?.details.retryAfterSeconds ?? 0) * 1000;
    const delayMs = Math.max(askedMs, routine ? 0 : backoffDelay(BACKOFF, this.#failures));
    this.#failures++;
    this.#retriedAt = clock.now() + delayMs;
    // A kind that never changes gets no bookmarks either, so silence alone is no fault.
    log[expired || silent ? 'debug' : 'warn'](
      { error, resource: resourceName(kind) },
      'cannot list or watch; trying again',
    );
    return delayMs;
  }
}

/** The server cannot serve the version that we are at: it has compacted it away, or has not reached it. */
function isExpired(error: unknown): boolean {
  const refusal = apiErrorOf(error);
  const tooNew = refusal?.details.causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge') ?? false;
  return refusal?.code === 410 || tooNew;
}
