import { Failure, parseWith, truncate } from '@pentad/shared-runtime';
import { isList, LruMap, MIB, requireBoundedJson, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import type { HttpClient, HttpRequest, HttpResponse } from '@pentad/shared-runtime/http';
import type { Clock } from '@pentad/shared-runtime/time';
import * as z from 'zod';
import { REASON } from '../api/names.ts';

export interface Login {
  token(): Promise<string>;
  /** After the host has refused the last one. */
  forget(): void;
  /** The name under which it comments, if the host's `/user` does not tell. */
  user?(): Promise<string>;
}

class HostError extends Failure {
  readonly status: number;

  constructor(status: number, message: string) {
    super(REASON.gitHostFailed, message);
    this.status = status;
  }
}

/** For a `catch`: these statuses give `undefined`. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof HostError && statuses.includes(error.status))) throw error;
  };
}

/** The most that all of the hosts give. */
export const PAGE_SIZE = 50;
const MAX_PAGES = 100;
const MAX_ITEMS = 10_000;
const MAX_REPLY_BYTES = 8 * MIB;
const MAX_LISTING_BYTES = 32 * MIB;
const MAX_CACHED_BYTES = 256 * 1024;
const CACHED_REPLIES = 256;
const DEFAULT_PAUSE_MS = 60_000;
const MAX_PAUSE_MS = 3_600_000;
const ADVICE = new Map([
  [401, '. Check the token'],
  [403, ". Check the token's rights"],
  [404, '. Check that the token may see the repository'],
]);

/** One host's REST API under one login. */
export class HostApi {
  readonly login: Login;
  readonly #url: string;
  readonly #http: HttpClient;
  readonly #clock: Clock;
  /** A reply that has not changed does not count against GitHub's limit. */
  readonly #replies = new LruMap<string, HttpResponse>(CACHED_REPLIES);
  #pausedUntil = 0;
  /** A host may give less than it is asked for. */
  #pageSize = PAGE_SIZE;

  constructor({ url, login, http, clock }: { url: string; login: Login; http: HttpClient; clock: Clock }) {
    this.login = login;
    this.#url = url;
    this.#http = http;
    this.#clock = clock;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    const { body } = await this.#send('GET', this.#url + path);
    return parseWith(schema, tryParseJson(body.toString()), `the reply for ${path}`);
  }

  /** All pages: by the header `Link`, or by `next` beside `values`. */
  async list<T>(path: string, schema: z.ZodType<T>): Promise<T[]> {
    const items = [];
    let [url, size, count] = [new URL(this.#url + path), 0, 0];
    for (let page = 0; page < MAX_PAGES && size <= MAX_LISTING_BYTES; page++) {
      const { body, headers } = await this.#send('GET', url.href);
      const reply = tryParseJson(body.toString());
      size += body.length;
      const values = valueAt(reply, ['values']) ?? reply;
      if (isList(values) && (count += values.length) > MAX_ITEMS) break;
      items.push(parseWith(z.array(schema), values, `the reply for ${path}`));
      const next = /<([^>]+)>; *rel="next"/.exec(String(headers.link))?.[1] ?? valueAt(reply, ['next']);
      if (typeof next !== 'string') return items.flat();
      this.#pageSize = Math.min(this.#pageSize, items.at(-1)?.length ?? 0);
      this.#replies.delete(url.href);
      // Behind a proxy a host names itself otherwise, and the token must go nowhere else.
      url = new URL(new URL(next, url).search, url);
    }
    throw new Failure(
      REASON.gitHostFailed,
      `The list ${path} is past the limit of ${MAX_PAGES} pages, 10,000 items or 32 MiB`,
    );
  }

  /** Never repeated: after a lost reply the caller has to look. */
  write(method: 'POST' | 'PUT' | 'PATCH', path: string, body: object): Promise<unknown> {
    return this.#send(method, this.#url + path, JSON.stringify(body));
  }

  async #send(method: HttpRequest['method'], url: string, body?: string): Promise<HttpResponse> {
    this.#requireUnpaused();
    const { host, pathname } = new URL(url);
    const cached = method === 'GET' ? this.#replies.get(url) : undefined;
    const headers = {
      accept: 'application/json',
      authorization: `Bearer ${await this.login.token()}`,
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(cached && { 'if-none-match': cached.headers.etag }),
    };
    const reply = await this.#http.send({ method, url, headers, body, subject: pathname, maxBytes: MAX_REPLY_BYTES });
    requireBoundedJson(reply.body.toString(), { subject: `the reply for ${pathname}` });
    const { status } = reply;
    if (status === 304 && cached) return cached;
    if (status < 300) {
      if (method === 'GET' && isCacheable(reply, this.#pageSize)) this.#replies.set(url, reply);
      return reply;
    }
    if (status === 401) this.login.forget();
    this.#pausedUntil = this.#clock.now() + pauseMsOf(reply, this.#clock.date());
    this.#requireUnpaused();
    const json = tryParseJson(reply.body.toString());
    const words = [valueAt(json, ['message']), valueAt(json, ['error', 'message'])].find(
      (each) => typeof each === 'string',
    );
    const detail = words ? `: ${truncate(words, 200)}` : '';
    throw new HostError(
      status,
      `${host} answered ${status} to ${method ?? ''} ${pathname}${detail}${ADVICE.get(status) ?? ''}`,
    );
  }

  #requireUnpaused(): void {
    const retryAfterMs = this.#pausedUntil - this.#clock.now();
    if (retryAfterMs <= 0) return;
    const message = `${new URL(this.#url).host} limits this token's requests, so the planner waits`;
    throw new Failure(REASON.rateLimited, message, { retryAfterMs });
  }
}

/** A full page can stay the same while the list gets a further one. */
function isCacheable({ headers, body }: HttpResponse, pageSize: number): boolean {
  if (headers.etag === undefined || body.length > MAX_CACHED_BYTES) return false;
  const reply = tryParseJson(body.toString());
  return !isList(reply) || reply.length < pageSize;
}

function pauseMsOf({ status, headers }: HttpResponse, now: Date): number {
  const isSpent = headers['x-ratelimit-remaining'] === '0' || headers['retry-after'] !== undefined;
  if (status !== 429 && !(status === 403 && isSpent)) return 0;
  const untilResetMs = Number(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']) * 1000 - now.getTime();
  const pauseMs = [Number(headers['retry-after']) * 1000, untilResetMs].find((each) => each > 0);
  return Math.min(pauseMs ?? DEFAULT_PAUSE_MS, MAX_PAUSE_MS);
}
