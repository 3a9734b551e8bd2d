import type { Dispatcher } from 'undici';
import { backoffDelay } from '../base/backoff.ts';
import { requireBoundedJson } from '../base/bounded-json.ts';
import { MIB, TooLargeError } from '../base/bytes.ts';
import { sleep, type Clock } from '../base/clock.ts';
import { abortable, deadline, TimeoutError } from '../base/deadline.ts';
import { errorCode } from '../base/errors.ts';
import { jsonEqual } from '../base/json.ts';
import type { Logger } from '../base/logger.ts';
import { LruMap } from '../base/lru.ts';
import { RateLimiter, type Rate } from '../base/rate-limiter.ts';
import { createPool } from '../http/pool.ts';
import { proxyFor, type Environment } from '../http/proxy.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { ApiError } from './api-error.ts';
import { buffered, streamed, type Exchange, type Reply } from './exchange.ts';
import type { ClusterConfig, Credentials } from './credentials.ts';

export interface TransportOptions {
  clock: Clock;
  log: Logger;
  /** `<package>/<version>`. */
  userAgent: string;
  env?: Environment;
  metrics?: Metrics;
  /** Absent: no throttle, which is the API server's own job. */
  rate?: Rate;
}

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** Names what is asked for in errors. */
  resource: string;
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Skips the client-side throttle. */
  urgent?: boolean;
  /** Reads the reply in place of `JSON.parse`, which rounds integers above 2^53. */
  parse?: (text: string) => unknown;
}

interface Session extends Credentials {
  pool: Dispatcher;
}

const REQUEST_TIMEOUT_MS = 30_000;
const CREDENTIALS_LIFETIME_MS = 60_000;
const MAX_REPLY_BYTES = 32 * MIB;
const MAX_UNTRUSTED_REPLY_BYTES = 2 * MIB;
const MAX_UNTRUSTED_VALUES = 50_000;
/** Node resets an HTTP/2 connection's streams once 10 MB wait to be sent, so a larger body gets its own connection. */
const MAX_SHARED_BODY_LENGTH = 64 * 1024;
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_RETRIES = 10;
const NEW_KIND_RETRY_MS = 4000;
const MAX_BLIND_RETRIES = 3;
const BLIND_BACKOFF = { baseMs: 100, maxMs: 1000 };
const GATEWAY_STATUSES = new Set([502, 503, 504]);
const LOST_CONNECTION = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_INFO|UND_ERR_DESTROYED|ERR_HTTP2_.*)$/;

/** Authenticated JSON requests to one API server, over one pool of connections. */
export class Transport {
  readonly #config: ClusterConfig;
  readonly #options: TransportOptions;
  readonly #server: URL;
  readonly #limiter: RateLimiter | undefined;
  readonly #warnings = new LruMap<string, true>(256);
  readonly #pools = new Set<Dispatcher>();
  readonly #closing = new AbortController();
  #current: Session | undefined;
  #refreshing: Promise<Session> | undefined;
  #refreshAt = -Infinity;
  #refused = false;
  #generation = 0;

  constructor(config: ClusterConfig, options: TransportOptions) {
    this.#config = config;
    this.#options = options;
    this.#server = new URL(config.server);
    this.#limiter = options.rate && new RateLimiter(options.clock, options.rate);
  }

  async json(request: ApiRequest): Promise<unknown> {
    if (!request.urgent) await this.#limiter?.take(request.signal);
    const { clock } = this.#options;
    const { timeoutMs = REQUEST_TIMEOUT_MS, method, resource } = request;
    const subject = `the ${method} request for ${resource}`;
    return this.#retrying(request, async () => {
      using limit = deadline(clock, { timeoutMs, subject, parent: request.signal });
      const { generation } = this;
      try {
        const { body } = await this.#send(request, limit.signal, buffered);
        return (request.parse ?? JSON.parse)(await this.#textOf(body)) as unknown;
      } catch (error) {
        if (limit.signal.reason instanceof TimeoutError && !request.signal?.aborted)
          this.distrustConnections(generation);
        limit.signal.throwIfAborted();
        throw error;
      }
    });
  }

  /** Opens a response with no deadline. The caller retries, and aborts it when it goes quiet. */
  async stream(request: ApiRequest & { signal: AbortSignal }): Promise<AsyncIterable<Uint8Array>> {
    return (await this.#send(request, request.signal, streamed)).body;
  }

  /** Counts how often the connections were given up. */
  get generation(): number {
    return this.#generation;
  }

  /**
   * Sends later requests over new connections. A dead HTTP/2 connection would swallow them all. Each generation is
   * given up once, or every call that times out on it would end up with a connection of its own.
   */
  distrustConnections(generation = this.#generation): void {
    if (generation !== this.#generation || !this.#current || this.#closing.signal.aborted) return;
    this.#generation++;
    this.#current = { ...this.#current, pool: this.#replacePool(this.#current) };
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('the client is closed'));
    await Promise.all([...this.#pools].map((pool) => pool.destroy()));
  }

  async #retrying<T>(request: ApiRequest, attempt: () => Promise<T>): Promise<T> {
    const closing = this.#closing.signal;
    for (let retries = 0; ; retries++) {
      try {
        return await attempt();
      } catch (error) {
        const delayMs = closing.aborted ? undefined : retryDelay(error, request.method, retries);
        if (delayMs === undefined) throw error;
        await sleep(
          this.#options.clock,
          delayMs,
          request.signal ? AbortSignal.any([request.signal, closing]) : closing,
        );
      }
    }
  }

  async #send<R extends Reply>(request: ApiRequest, signal: AbortSignal, exchange: Exchange<R>): Promise<R> {
    let response = await this.#dispatch(request, signal, exchange);
    if (response.statusCode === 401) {
      await response.body.text();
      this.#refreshAt = -Infinity;
      this.#refused = true;
      response = await this.#dispatch(request, signal, exchange);
    }
    this.#logWarnings(response);
    if (response.statusCode < 300) return response;
    const error = new ApiError(
      response.statusCode,
      parseLeniently(await this.#textOf(response.body)),
      request.resource,
    );
    const retryAfter = response.headers['retry-after'];
    if (typeof retryAfter === 'string' && /^\d+$/.test(retryAfter))
      error.details.retryAfterSeconds = Number(retryAfter);
    throw error;
  }

  async #textOf(body: Reply['body']): Promise<string> {
    const text = await body.text();
    if (this.#config.untrusted) {
      requireBoundedJson(text, { subject: "the API server's reply", maxValues: MAX_UNTRUSTED_VALUES });
    }
    return text;
  }

  async #dispatch<R extends Reply>(request: ApiRequest, signal: AbortSignal, exchange: Exchange<R>): Promise<R> {
    const { method, body, accept = 'application/json', contentType = 'application/json' } = request;
    const { origin, host, pathname } = this.#server;
    const fresh = this.#options.clock.now() < this.#refreshAt ? this.#current : undefined;
    const session = fresh ?? (await abortable(this.#refresh(), signal));
    signal.throwIfAborted();
    const headers: Credentials['headers'] = { ...session.headers, accept, 'user-agent': this.#options.userAgent };
    if (body !== undefined) headers['content-type'] = contentType;
    if (exchange === buffered && !this.#config.disableCompression) headers['accept-encoding'] = 'gzip';
    const { untrusted } = this.#config;
    const maxBytes = untrusted ? MAX_UNTRUSTED_REPLY_BYTES : MAX_REPLY_BYTES;
    const path = pathname.replace(/\/$/, '') + request.path;
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const ownPool = payload && payload.length > MAX_SHARED_BODY_LENGTH ? this.#openPool(session.tls, false) : undefined;
    let code = '<error>';
    try {
      const response = await exchange(
        ownPool ?? session.pool,
        { origin, path, method, headers, body: payload },
        { signal, maxBytes, untrusted },
      );
      code = String(response.statusCode);
      return response;
    } catch (cause) {
      signal.throwIfAborted();
      if (cause instanceof TooLargeError) throw cause;
      throw new Error(`cannot reach the API server at ${origin}`, { cause });
    } finally {
      if (ownPool) this.#retire(ownPool);
      this.#options.metrics?.apiRequests.inc({ code, method, host });
    }
  }

  #refresh(): Promise<Session> {
    return (this.#refreshing ??= this.#loadSession().finally(() => (this.#refreshing = undefined)));
  }

  async #loadSession(): Promise<Session> {
    const refused = this.#refused;
    this.#refused = false;
    const credentials = await this.#config.credentials({ refused }).catch((error: unknown) => {
      if (!this.#current) throw error;
      this.#options.log.warn({ error }, 'cannot read the credentials again; keeping the last ones');
      return this.#current;
    });
    this.#closing.signal.throwIfAborted();
    const kept = this.#current && jsonEqual(this.#current.tls, credentials.tls) ? this.#current.pool : undefined;
    this.#current = { ...credentials, pool: kept ?? this.#replacePool(credentials) };
    const { clock } = this.#options;
    const leftMs = Number(credentials.expiresAt ?? Infinity) - Number(clock.date());
    this.#refreshAt = clock.now() + Math.min(CREDENTIALS_LIFETIME_MS, leftMs);
    return this.#current;
  }

  #replacePool({ tls, headers }: Credentials): Dispatcher {
    if (this.#current) this.#retire(this.#current.pool);
    // Over HTTP/2 undici joins a header's values, and the API server would read several groups as one.
    const allowH2 = !Object.values(headers).some((value) => Array.isArray(value) && value.length > 1);
    return this.#openPool(tls, allowH2);
  }

  #openPool(tls: Credentials['tls'], allowH2: boolean): Dispatcher {
    this.#closing.signal.throwIfAborted();
    const { env = {} } = this.#options;
    const proxy = this.#config.proxyUrl ?? proxyFor(this.#server, env);
    const pool = createPool(this.#server.origin, tls, { proxy, env, allowH2 });
    this.#pools.add(pool);
    return pool;
  }

  /** Its requests and watches finish first. */
  #retire(pool: Dispatcher): void {
    pool.close(() => this.#pools.delete(pool));
  }

  #logWarnings({ headers: { warning = [] } }: Reply): void {
    for (const text of [warning].flat()) {
      if (this.#warnings.get(text)) continue;
      this.#warnings.set(text, true);
      this.#options.log.warn({ warning: text }, 'the API server sent a warning');
    }
  }
}

/** A write is repeated only after a refusal that will pass: otherwise its outcome is unknown. */
function retryDelay(error: unknown, method: string, retries: number): number | undefined {
  const refusal = error instanceof ApiError ? error : undefined;
  const seconds =
    refusal && (refusal.code === 429 || refusal.code >= 500) ? refusal.details.retryAfterSeconds : undefined;
  if (seconds !== undefined) {
    return retries < MAX_RETRIES && seconds * 1000 <= MAX_RETRY_AFTER_MS ? seconds * 1000 : undefined;
  }
  // Where owner references are checked, the API server knows a new CRD as an owner's kind only up to 30 s later.
  if (refusal?.code === 403 && refusal.message.includes('cannot find RESTMapping')) {
    return retries < MAX_RETRIES ? NEW_KIND_RETRY_MS : undefined;
  }
  const passing = refusal ? GATEWAY_STATUSES.has(refusal.code) : LOST_CONNECTION.test(errorCode(error) ?? '');
  return passing && method === 'GET' && retries < MAX_BLIND_RETRIES ? backoffDelay(BLIND_BACKOFF, retries) : undefined;
}

function parseLeniently(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
