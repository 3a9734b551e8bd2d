import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { isAks } from './aks.ts';
import type { Size } from './catalog.ts';
import { Login } from './login.ts';
import { ResourceManager } from './manager.ts';
import { at, isObject, Refusal, subscriptionOf, type Json, type Reply, type Resource } from './model.ts';
import type { Operation } from './operations.ts';
import { instancesOf, powerView, setOf } from './scale-sets.ts';

/** One request to Azure Resource Manager. */
export interface Request {
  method: string;
  /** Its path, which for a resource is the ID. */
  id: string;
  clientId: string | undefined;
  apiVersion: string | undefined;
  body?: Json;
  at: number;
  status?: number;
}

export type Match = { method?: string; id?: RegExp } | ((request: Request) => boolean);

export interface Fault {
  /** Refuses the request. A 429 with `retryAfterMs` also refuses early retries: of this path, or of all if the code starts with `Subscription`. */
  refuse?: { status: number; code: string; retryAfterMs?: number };
  /** Takes the request, and lets its operation fail with this code. */
  failOperation?: string;
  /** Serves the request, and adds these fields to the body of its reply. */
  extraFields?: object;
  delayMs?: number;
  /** Runs before the request is served. */
  before?: () => unknown;
  /** Serves the request, runs this if it is a function, and cuts the connection instead of replying. */
  loseReply?: true | (() => unknown);
}

export interface SimulatorOptions {
  /** Another address of the loopback device. */
  host?: string;
  tls: { cert: string; key: string };
  operationMs?: ResourceManager['operationMs'];
}

export interface Settings {
  operationMs?: ResourceManager['operationMs'];
  /** The cores that a subscription may use, by its resource ID. */
  coreQuota?: (subscription: string) => number;
  pageSize?: number;
  /** Listed in each region, beside the sizes that a VM can have. */
  extraSizes?: readonly Size[];
  /** False leaves out `retry-after-ms`, so that clients wait as long as they would on Azure. */
  exactWaits?: boolean;
  /** False lifts the limits of single resources, for a client whose timers are far shorter than in real use. */
  limitsResources?: boolean;
  /** What AKS clusters give as their kubeconfig. By default one for a closed port on loopback. */
  aksKubeconfig?: string;
}

/** Azure on loopback: Resource Manager, the login service and the metadata service, at one address. */
export class AzureSimulator {
  readonly login = new Login();
  /** Those to Resource Manager, in order. */
  readonly requests: Request[] = [];
  readonly #manager = new ResourceManager();
  readonly #server: Server;
  readonly #faults = new Set<{ match: Match; fault: Fault; times: number }>();
  readonly #throttledUntil = new Map<string, number>();

  static async start(options: SimulatorOptions): Promise<AzureSimulator> {
    const simulator = new AzureSimulator(options);
    await once(simulator.#server.listen(0, options.host ?? '127.0.0.1'), 'listening');
    return simulator;
  }

  private constructor({ tls: { cert, key }, operationMs = 0 }: SimulatorOptions) {
    this.configure({ operationMs });
    this.#server = createServer({ cert, key, keepAliveTimeout: 300_000 }, (request, response) => {
      this.#handle(request, response).catch(() => response.destroy());
    });
  }

  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `https://${address}:${port}`;
  }

  get operations(): readonly Operation[] {
    this.#manager.operations.advance();
    return this.#manager.operations.all;
  }

  get writes(): Request[] {
    return this.requests.filter(({ method, id }) => method !== 'GET' && !id.endsWith('Credential'));
  }

  configure(settings: Settings): void {
    const manager = this.#manager;
    manager.operationMs = settings.operationMs ?? manager.operationMs;
    manager.pageSize = settings.pageSize ?? manager.pageSize;
    manager.extraSizes = settings.extraSizes ?? manager.extraSizes;
    manager.operations.exactWaits = settings.exactWaits ?? manager.operations.exactWaits;
    manager.allowances.limitsResources = settings.limitsResources ?? manager.allowances.limitsResources;
    manager.aksKubeconfig = settings.aksKubeconfig ?? manager.aksKubeconfig;
    manager.store.coreQuota = settings.coreQuota ?? manager.store.coreQuota;
  }

  /** Copies of all resources under an ID. Subnets, rules and the like are inside their parents. */
  resources(under = ''): Resource[] {
    this.#manager.operations.advance();
    return structuredClone(this.#manager.store.under(under));
  }

  /** A copy of the resource, with the secrets that a GET would hide. */
  get(id: string): Resource | undefined {
    this.#manager.operations.advance();
    return structuredClone(this.#manager.store.find(id));
  }

  /** Writes as someone else would, at once and unlogged, under the same rules. */
  put(id: string, body: Json): void {
    this.#manager.operations.advance();
    this.#manager.store.put(id, body);
    this.#manager.finish(id, false);
  }

  /** The instances of a scale set of either mode, oldest first. */
  instances(id: string): Resource[] {
    this.#manager.operations.advance();
    return structuredClone(instancesOf({ id }, this.#manager.store));
  }

  /** Takes a spot instance away, as its scale set's policy says. */
  evict(id: string): void {
    const instance = this.get(id);
    const set = this.get((instance && setOf(instance)) ?? '');
    if (at(set, 'properties.virtualMachineProfile.evictionPolicy') === 'Delete') this.delete(id);
    else this.powerOff(id, 'deallocated');
  }

  powerOff(id: string, state = 'stopped'): void {
    const instance = this.#manager.store.find(id);
    if (instance) instance.properties.instanceView = powerView(state);
  }

  /** Takes in what `resources()` gave, as it is. */
  load(resources: readonly Resource[]): void {
    for (const resource of resources) this.#manager.store.set(structuredClone(resource));
  }

  /** Makes a subscription one that has never used a resource provider, such as `Microsoft.Network`. */
  unregister(subscription: string, provider: string): void {
    this.#manager.registrations.unregister(`/subscriptions/${subscription}`, provider);
  }

  delete(id: string): void {
    this.#manager.operations.advance();
    this.#manager.store.delete(id);
  }

  /** Returns what lifts the fault. */
  inject(match: Match, fault: Fault, times = 1): () => void {
    const entry = { match, fault, times };
    this.#faults.add(entry);
    return () => void this.#faults.delete(entry);
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }

  async #handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? '', this.url);
    const sent = await text(incoming);
    const reply = this.login.serve(url, sent) ?? (await this.#manage(incoming, url, sent));
    if (!reply) throw new Error('the reply is lost');
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(reply.body === undefined ? undefined : JSON.stringify(reply.body));
  }

  async #manage({ method = '', headers }: IncomingMessage, url: URL, sent: string): Promise<Reply | undefined> {
    const clientId = this.login.clientOf(headers.authorization);
    const apiVersion = url.searchParams.get('api-version') ?? undefined;
    const request: Request = {
      method,
      id: decodeURIComponent(url.pathname),
      clientId,
      apiVersion,
      at: performance.now(),
    };
    this.requests.push(request);
    const fault = this.#takeFault(request);
    if (fault.delayMs) await delay(fault.delayMs);
    await fault.before?.();
    let reply: Reply;
    try {
      this.login.challengeIfRevoked(headers.authorization);
      this.#admit(request, fault);
      const json: unknown = sent ? JSON.parse(sent) : {};
      const body = isObject(json) ? json : {};
      if (sent) request.body = body;
      reply = this.#manager.serve({ method, url, body, ifMatch: headers['if-match'], failWith: fault.failOperation });
    } catch (error) {
      reply = replyTo(error instanceof Refusal ? error : new Refusal(400, 'BadRequest', String(error)));
    }
    // Users report that AKS's errors come with no wrapper.
    if (reply.status >= 400 && isAks(request.id)) reply.body = at(reply.body, 'error');
    if (fault.extraFields && isObject(reply.body)) reply.body = { ...reply.body, ...fault.extraFields };
    request.status = reply.status;
    if (typeof fault.loseReply === 'function') await fault.loseReply();
    return fault.loseReply ? undefined : reply;
  }

  #admit({ clientId, at, method, id }: Request, { refuse }: Fault): void {
    if (clientId === undefined) throw new Refusal(401, 'InvalidAuthenticationToken', 'The access token is invalid.');
    const [caller, path] = [`${clientId} ${subscriptionOf(id)}`, `${clientId} ${id}`];
    for (const [key, code] of [
      [caller, 'SubscriptionRequestsThrottled'],
      [path, 'TooManyRequests'],
    ] as const) {
      const retryAfterMs = (this.#throttledUntil.get(key) ?? 0) - at;
      if (retryAfterMs > 0) throw new Refusal(429, code, 'Too early.', { retryAfterMs });
    }
    this.#manager.allowances.spend(caller, method);
    if (!refuse) return;
    const { status, code, retryAfterMs } = refuse;
    if (status === 429 && retryAfterMs) {
      this.#throttledUntil.set(code.startsWith('Subscription') ? caller : path, at + retryAfterMs);
    }
    throw new Refusal(status, code, 'The request was refused.', { retryAfterMs });
  }

  #takeFault(request: Request): Fault {
    const matches = (match: Match): boolean =>
      typeof match === 'function'
        ? match(request)
        : (match.method ?? request.method) === request.method && (match.id?.test(request.id) ?? true);
    const entry = this.#faults.values().find(({ match }) => matches(match));
    if (entry && --entry.times <= 0) this.#faults.delete(entry);
    return entry?.fault ?? {};
  }
}

function replyTo({ status, code, message, extras: { retryAfterMs, details, headers } }: Refusal): Reply {
  const waitMs = Math.ceil(retryAfterMs ?? 0);
  const wait = waitMs > 0 && { 'retry-after': String(Math.ceil(waitMs / 1000)), 'retry-after-ms': String(waitMs) };
  return { status, headers: { ...headers, ...wait }, body: { error: { code, message, details } } };
}
