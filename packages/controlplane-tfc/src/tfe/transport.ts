import { parseWith, truncate } from '@pentad/shared-runtime';
import { isList, MIB, parseBoundedJson, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import type { HttpClient, HttpRequest, HttpResponse } from '@pentad/shared-runtime/http';
import type { RateLimiter } from '@pentad/shared-runtime/time';
import * as z from 'zod';

const MEDIA_TYPE = 'application/vnd.api+json';
export const PAGE_SIZE = 100;
const MAX_PAGES = 100;
/** Ten workers for each kind may hold one at once. */
const MAX_REPLY_BYTES = 4 * MIB;
const MAX_REPLY_VALUES = 200_000;
const MAX_ERROR_BYTES = 64 * 1024;
const THROTTLED = [425, 429];
const MAX_THROTTLED_ATTEMPTS = 5;
/** A longer hold would keep a worker from other tokens' objects. */
const LONGEST_WAIT_MS = 3000;

class TfeError extends Error {
  override readonly name = 'TfeError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A rate limit holds for longer than a worker should wait. */
export class ThrottledError extends TfeError {
  readonly retryAfterMs: number;

  constructor(subject: string, { heldForMs }: RateLimiter) {
    super(429, `the service is limiting this token's requests for ${subject}`);
    // Spread out, since many objects may be waiting for the same allowance.
    this.retryAfterMs = heldForMs + LONGEST_WAIT_MS * (1 + Math.random());
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof TfeError && statuses.includes(error.status);
}

export async function unlessNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (!hasStatus(error, 404)) throw error;
    return undefined;
  }
}

/** One token's allowances. The list of runs has one of its own, beside that for all requests. */
export interface Limiters {
  all: RateLimiter;
  runList: RateLimiter;
}

export interface Call {
  method?: HttpRequest['method'];
  /** Below /api/v2. Build it with `path`. */
  path: string;
  /** What is asked for, in errors. */
  subject: string;
  body?: unknown;
  /** For the list of runs: the most pages that will be read. */
  runListPages?: number;
}

/** Escapes each value, so that a name can only ever be one segment. */
export function path(literals: TemplateStringsArray, ...values: string[]): string {
  return String.raw(literals, ...values.map(encodeURIComponent));
}

interface Settings {
  address: string;
  token: string;
  http: HttpClient;
  limiters: Limiters;
  signal: AbortSignal;
}

const nextPage = z.object({ pagination: z.object({ 'next-page': z.int().nullish() }).optional() }).nullish();

/** JSON:API over HTTP, for one token: the rate limit, errors and paging. */
export class Transport {
  readonly #settings: Settings;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Only a throttled call is sent again: any other may have had its effect. */
  async send({ method = 'GET', path, subject, body, runListPages }: Call): Promise<Buffer> {
    const { address, token, http, limiters, signal } = this.#settings;
    const limiter = runListPages ? limiters.runList : limiters.all;
    const request = {
      url: `${address}/api/v2${path}`,
      method,
      subject,
      signal,
      maxBytes: MAX_REPLY_BYTES,
      headers: { authorization: `Bearer ${token}`, accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE },
      body: body === undefined ? undefined : JSON.stringify(body),
    };
    for (let attempt = 1; attempt <= MAX_THROTTLED_ATTEMPTS && limiter.heldForMs <= LONGEST_WAIT_MS; attempt++) {
      await limiters.all.take(signal);
      const response = await http.send(request);
      if (!THROTTLED.includes(response.status)) return accepted(response, subject).body;
      limiter.holdFor(resetDelayMs(response));
    }
    throw new ThrottledError(subject, limiter);
  }

  async one<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return parseWith(z.object({ data: schema }), await this.json(call), `the reply for ${call.subject}`).data;
  }

  async *list<T>(call: Call, schema: z.ZodType<T>): AsyncGenerator<T> {
    const pageSchema = z.object({ data: z.array(schema), meta: nextPage });
    const { runList } = this.#settings.limiters;
    // All pages are reserved at once. Or else each try could spend the allowance on a first page, and never get a second.
    let reserved = call.runListPages ?? 0;
    if (reserved > 0 && !runList.tryTake(reserved)) throw new ThrottledError(call.subject, runList);
    using done = new DisposableStack();
    done.defer(() => runList.giveBack(Math.max(reserved, 0)));
    for (let number = 1; number <= MAX_PAGES;) {
      reserved--;
      const path = `${call.path}?page%5Bnumber%5D=${number}&page%5Bsize%5D=${PAGE_SIZE}`;
      const page = parseWith(pageSchema, await this.json({ ...call, path }), `the reply for ${call.subject}`);
      yield* page.data;
      const next = page.meta?.pagination?.['next-page'];
      if (!next || next <= number) return;
      number = next;
    }
    throw new Error(`${call.subject} run past the limit of ${MAX_PAGES} pages`);
  }

  /** For upload and log URLs, which are secrets on another host: they get no token, and appear in no error. */
  signed<T>(request: HttpRequest, consume: (body: AsyncIterable<Uint8Array>) => Promise<T>): Promise<T> {
    const { http, signal } = this.#settings;
    return http.stream({ ...request, signal }, ({ status, body }) => {
      if (status >= 300) throw new TfeError(status, `the service answered ${status} for ${request.subject}`);
      return consume(body);
    });
  }

  async json(call: Call): Promise<unknown> {
    const text = (await this.send(call)).toString();
    const subject = `the reply for ${call.subject}`;
    if (!/^\s*\{/.test(text)) throw new Error(`${subject} is not JSON; is TFE_ADDRESS right?`);
    return parseBoundedJson(text, { subject, maxValues: MAX_REPLY_VALUES });
  }
}

function accepted(response: HttpResponse, subject: string): HttpResponse {
  if (response.status < 300) return response;
  const errors = valueAt(tryParseJson(response.body.subarray(0, MAX_ERROR_BYTES).toString()), ['errors']);
  const details = (isList(errors) ? errors : [])
    .map((error) => valueAt(error, ['detail']) ?? valueAt(error, ['title']) ?? error)
    .filter((detail) => typeof detail === 'string')
    .join('; ');
  const summary = `the service answered ${response.status} for ${subject}`;
  throw new TfeError(response.status, details ? `${summary}: ${truncate(details, 500)}` : summary);
}

/** The header holds seconds to wait, with a fraction. */
function resetDelayMs({ headers }: HttpResponse): number {
  const seconds = Number(headers['x-ratelimit-reset'] ?? headers['retry-after']);
  return (seconds > 0 ? Math.min(seconds, 60) : 0.5) * 1000 + Math.random() * 100;
}
