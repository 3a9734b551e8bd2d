import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { MIB } from '../base/bytes.ts';
import type { Clock } from '../base/clock.ts';
import { abortable, deadline } from '../base/deadline.ts';
import { describeError, errorCode } from '../base/errors.ts';
import { limitSize } from './body.ts';
import { createPool, trustedAuthorities, type TlsSettings } from './pool.ts';
import { proxyFor, type Environment } from './proxy.ts';
import { Agent } from './undici.ts';

export interface HttpClientOptions {
  clock: Clock;
  env: Environment;
  userAgent: string;
  /** `ca` here replaces the system's authorities and `SSL_CERT_FILE`. */
  tls?: TlsSettings;
}

export interface HttpRequest {
  url: string;
  /** Stands for the URL in errors, since a URL can hold a token: "the import manifest". */
  subject: string;
  method?: 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Names in lower case. */
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  /** Covers the body too. 30 s by default. */
  timeoutMs?: number;
  /** 16 MiB by default. */
  maxBytes?: number;
  signal?: AbortSignal;
}

export interface HttpResponse<Body = Buffer> {
  status: number;
  headers: IncomingHttpHeaders;
  body: Body;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 10;
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|^UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/;

/** The client for outside services: pooled, aware of proxies and private authorities, bounded in time and size. */
export class HttpClient {
  readonly #options: HttpClientOptions;
  readonly #agent: Agent;

  constructor(options: HttpClientOptions) {
    const tls = { ...options.tls, ca: options.tls?.ca ?? trustedAuthorities(options.env) };
    const { env } = options;
    this.#options = options;
    this.#agent = new Agent({
      factory: (origin) => createPool(String(origin), tls, { proxy: proxyFor(new URL(origin), env), env }),
    });
  }

  /** Any status is a response; only a failure to get one throws. */
  send(request: HttpRequest): Promise<HttpResponse> {
    return this.stream(request, async ({ status, headers, body }) => ({
      status,
      headers,
      body: Buffer.concat(await Array.fromAsync(body)),
    }));
  }

  /** Hands the body to `consume` as it arrives, and frees the connection afterwards. */
  async stream<T>(
    request: HttpRequest,
    consume: (response: HttpResponse<AsyncIterable<Uint8Array>>) => Promise<T>,
  ): Promise<T> {
    const { subject, timeoutMs = 30_000, maxBytes = 16 * MIB } = request;
    using limit = deadline(this.#options.clock, {
      timeoutMs,
      subject: `the request for ${subject}`,
      parent: request.signal,
    });
    // undici looks at the signal only once it has a connection, which may never come.
    const { statusCode, headers, body } = await abortable(
      this.#follow({ ...request, signal: limit.signal }),
      limit.signal,
    );
    try {
      return await consume({ status: statusCode, headers, body: limitSize(body, { maxBytes, subject }) });
    } finally {
      body.on('error', () => undefined).destroy();
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #follow({ subject, method = 'GET', body, signal, ...request }: HttpRequest): Promise<Dispatcher.ResponseData> {
    let url = httpUrl(request.url, subject);
    const headers: Record<string, string> = { 'user-agent': this.#options.userAgent, ...request.headers };
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const { origin, pathname, search } = url;
      const response = await this.#agent
        .request({ origin, path: pathname + search, method, headers, body, signal })
        .catch((cause: unknown) => {
          signal?.throwIfAborted();
          throw this.#unreachable(`cannot reach ${origin} for ${subject}`, cause);
        });
      const { location } = response.headers;
      if (method !== 'GET' || !REDIRECTS.has(response.statusCode) || typeof location !== 'string') return response;
      await response.body.dump();
      const next = httpUrl(location, subject, url);
      if (url.protocol === 'https:' && next.protocol === 'http:') {
        throw new Error(`${origin} redirected the request for ${subject} from HTTPS to HTTP`);
      }
      if (next.origin !== origin) delete headers.authorization;
      url = next;
    }
    throw new Error(`the request for ${subject} was redirected more than ${MAX_REDIRECTS} times`);
  }

  #unreachable(summary: string, cause: unknown): Error {
    if (!UNKNOWN_AUTHORITY.test(errorCode(cause) ?? '')) return new Error(summary, { cause });
    // After a semicolon, Node recommends a flag of its own.
    const [problem] = describeError(cause).split(';');
    const advice = this.#options.tls?.ca
      ? ''
      : '; mount the certificate of its authority, and name it in SSL_CERT_FILE';
    return new Error(`${summary}: ${problem ?? ''}${advice}`);
  }
}

function httpUrl(text: string, subject: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new Error(`the address of ${subject} is not an HTTP(S) URL`);
  return url;
}
