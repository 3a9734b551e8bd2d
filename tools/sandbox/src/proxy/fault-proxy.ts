import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import {
  createSecureServer,
  type Http2SecureServer,
  type Http2ServerRequest,
  type Http2ServerResponse,
} from 'node:http2';
import { Agent, request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import type { ClusterAccess } from '../cluster/access.ts';
import { listen, LOOPBACK } from '../process/ports.ts';
import { Connections } from './connections.ts';
import { refusalBody, type Fault, type Refusal } from './faults.ts';
import { describeRequest, isStateWrite, matches, type ProxiedRequest, type RequestMatch } from './request.ts';
import { OpenWatch } from './watch.ts';

export interface ProxyOptions {
  /** Serves the API under this path, as Rancher does. */
  prefix?: string;
}

interface Injection {
  match: RequestMatch;
  fault: Fault;
  times: number;
}

const HOP_HEADERS = /^(:.*|host|connection|keep-alive|transfer-encoding)$/;

/** Stands between a client and the real API server. It records requests, and breaks those that it is told to. */
export class FaultProxy implements Disposable {
  readonly connections = new Connections();
  readonly #access: ClusterAccess;
  readonly #prefix: string;
  readonly #server: Http2SecureServer;
  readonly #agent: Agent;
  readonly #requests: ProxiedRequest[] = [];
  readonly #watches = new Set<OpenWatch>();
  readonly #injections = new Set<Injection>();
  readonly #writeHooks = new Map<number, () => unknown>();
  #writes = 0;
  #port = 0;

  static async start(access: ClusterAccess, options: ProxyOptions = {}): Promise<FaultProxy> {
    const proxy = new FaultProxy(access, options);
    proxy.#port = await proxy.connections.relayTo(await listen(proxy.#server));
    return proxy;
  }

  private constructor(access: ClusterAccess, { prefix = '' }: ProxyOptions) {
    this.#access = access;
    this.#prefix = prefix;
    this.#agent = new Agent({ ca: access.tls.ca, keepAlive: true });
    this.#server = createSecureServer({ ...access.tls, allowHTTP1: true }, (incoming, response) => {
      const port = incoming.socket.remotePort ?? 0;
      const cut = (): void => this.connections.cut(port);
      this.#serve(incoming, response, cut).catch(cut);
    });
  }

  get url(): string {
    return `https://${LOOPBACK}:${this.#port}${this.#prefix}`;
  }

  /** Every request so far, oldest first. */
  requests(match: RequestMatch = {}): ProxiedRequest[] {
    return this.#requests.filter((request) => matches(match, request));
  }

  /** The writes so far, other than those of Events and Leases. */
  writes(): ProxiedRequest[] {
    return this.requests(isStateWrite);
  }

  /** The watches that are open now. */
  watches(match: RequestMatch = {}): OpenWatch[] {
    return [...this.#watches].filter(({ request }) => matches(match, request));
  }

  /** Breaks the next `times` matching requests. Returns a function that ends the fault early. */
  inject(match: RequestMatch, fault: Fault, times = 1): () => void {
    const injection = { match, fault, times };
    this.#injections.add(injection);
    return () => this.#injections.delete(injection);
  }

  /**
   * Lets the nth of `writes()` from now reach the API server, runs `hook`, and loses the reply. A controller that is
   * killed in the hook has made the write and never learns of it. Settles after the hook.
   */
  atWrite(n: number, hook: () => unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#writeHooks.set(this.#writes + n, () =>
        Promise.resolve()
          .then(hook)
          .then(() => resolve(), reject),
      );
    });
  }

  close(): void {
    this.connections.close();
    this.#server.close();
    this.#agent.destroy();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  async #serve(incoming: Http2ServerRequest, response: Http2ServerResponse, cut: () => void): Promise<void> {
    const gone = new AbortController();
    response.on('error', () => undefined).on('close', () => gone.abort());
    const request = describeRequest(incoming, await text(incoming));
    this.#requests.push(request);
    const writeHook = isStateWrite(request) ? this.#writeHooks.get(++this.#writes) : undefined;
    const fault = request.path.startsWith(this.#prefix) ? this.#takeFault(request) : { status: 404 };
    if (fault === 'hang') return;
    if (fault === 'reset') {
      cut();
      return;
    }
    if (fault === 'empty') return void response.end();
    if (typeof fault === 'object') {
      refuse(response, fault);
      return;
    }
    if (typeof fault === 'function') await fault(request);

    const upstream = await this.#forward(incoming, request);
    request.status = upstream.statusCode;
    if (writeHook ?? fault === 'lose-reply') {
      upstream.resume();
      await writeHook?.();
      cut();
      return;
    }
    if (gone.signal.aborted) return void upstream.destroy();
    upstream.on('error', () => gone.signal.aborted || cut());
    response.writeHead(upstream.statusCode ?? 502, endToEnd(upstream.headers));
    upstream.pipe(response);
    const watch = new OpenWatch(request, { upstream, downstream: response, cut });
    if (request.verb === 'watch' && request.status === 200) this.#watches.add(watch);
    await once(gone.signal, 'abort');
    this.#watches.delete(watch);
    if (!upstream.complete) upstream.destroy();
  }

  #takeFault(request: ProxiedRequest): Fault | undefined {
    const injection = [...this.#injections].find(({ match }) => matches(match, request));
    if (injection && --injection.times <= 0) this.#injections.delete(injection);
    return injection?.fault;
  }

  #forward({ method, url }: Http2ServerRequest, { headers, body }: ProxiedRequest): Promise<IncomingMessage> {
    const options = { method, path: url.slice(this.#prefix.length), headers: endToEnd(headers), agent: this.#agent };
    return new Promise((resolve, reject) => {
      httpsRequest(this.#access.server, options, resolve).on('error', reject).end(body);
    });
  }
}

function refuse(response: Http2ServerResponse, refusal: Refusal): void {
  if (refusal.retryAfterSeconds !== undefined) response.setHeader('retry-after', refusal.retryAfterSeconds);
  response.writeHead(refusal.asEvent ? 200 : refusal.status, { 'content-type': 'application/json' });
  response.end(refusalBody(refusal));
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));
}
