import { writeFile } from 'node:fs/promises';
import { createServer as createPlainServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen, LOOPBACK, scratchDirectory, type ServingCertificate } from '@pentad/sandbox';
import { Engine, type EngineOptions } from './engine.ts';
import { Faults, type Fault, type LoggedRequest, type RequestMatch } from './faults.ts';
import { found, matchRoute, Refusal, type Call, type Reply, type Routes, type Service } from './http.ts';
import { newId, type Run, type TokenKind, type Variable, type Workspace, type WorkspaceSettings } from './model.ts';
import { blobRoutes } from './routes/blobs.ts';
import { configurationRoutes } from './routes/configurations.ts';
import { queueRun, runRoutes } from './routes/runs.ts';
import { stateRoutes } from './routes/states.ts';
import { addWorkspace, newVariable, workspaceRoutes } from './routes/workspaces.ts';

export interface SimulatorOptions {
  tls: ServingCertificate;
  delays?: Partial<EngineOptions['delays']>;
  /** For each token. 30 by default, as in the service. */
  requestsPerSecond?: number;
}

const RUN_LIST = { route: 'GET /workspaces/:id/runs', limit: 30, windowMs: 60_000 };
const API = '/api/v2';
const DISCOVERY = Object.fromEntries(['tfe.v2', 'tfe.v2.1', 'tfe.v2.2', 'state.v2'].map((name) => [name, `${API}/`]));

const OPEN_ROUTES: Routes = {
  'GET /.well-known/terraform.json': () => ({
    status: 200,
    body: DISCOVERY,
    headers: { 'content-type': 'application/json' },
  }),
  'GET /ping': () => ({ status: 204 }),
};
const API_ROUTES: Routes = { ...OPEN_ROUTES, ...workspaceRoutes, ...configurationRoutes, ...runRoutes, ...stateRoutes };

/** A stand-in for HCP Terraform, on loopback. */
export class TfcSimulator implements AsyncDisposable {
  readonly organization = 'sandbox';
  readonly requests: LoggedRequest[] = [];
  /** A user's. */
  readonly token: string;
  requestsPerSecond: number;
  address = '';
  /** The authority of its certificate, for `SSL_CERT_FILE`. */
  readonly caFile: string;
  readonly #scratch = scratchDirectory();
  readonly #servers: Server[] = [];
  readonly #faults = new Faults();
  readonly #tokens = new Map<string, { kind: TokenKind; recent: number[]; runLists: number[] }>();
  readonly #service: Service;
  readonly #engineOptions: EngineOptions;

  static async start(options: SimulatorOptions): Promise<TfcSimulator> {
    const simulator = new TfcSimulator(options);
    await simulator.#listen(options.tls);
    return simulator;
  }

  private constructor({ delays: chosen, requestsPerSecond = 30 }: SimulatorOptions) {
    const delays = { uploadMs: 100, outputsMs: 200, statusMs: 10, ...chosen };
    this.requestsPerSecond = requestsPerSecond;
    this.token = this.addToken('user');
    this.caFile = path.join(this.#scratch.path, 'ca.pem');
    this.#engineOptions = { scratch: this.#scratch.path, proxy: '', modules: new Map(), delays };
    const engine = new Engine(this.#engineOptions);
    this.#service = { organizations: new Set([this.organization]), workspaces: [], engine, delays, blobAddress: '' };
  }

  get workspaces(): readonly Workspace[] {
    return this.#service.workspaces;
  }

  /** Of the API, and of the host for uploads and logs. */
  get ports(): number[] {
    return [this.address, this.#service.blobAddress].map((address) => Number(new URL(address).port));
  }

  get delays(): EngineOptions['delays'] {
    return this.#service.delays;
  }

  addToken(kind: TokenKind): string {
    const token = newId('token');
    this.#tokens.set(token, { kind, recent: [], runLists: [] });
    return token;
  }

  addWorkspace(name: string, settings: Partial<WorkspaceSettings> = {}): Workspace {
    return addWorkspace(this.#service, { organization: this.organization, name, ...settings });
  }

  /** Sets a variable of the workspace, or with `inherited` of a variable set. */
  setVariable(workspace: Workspace, { inherited, ...fields }: Partial<Variable> & { inherited?: boolean }): void {
    const list = inherited ? 'inherited' : 'variables';
    workspace[list] = [...workspace[list].filter(({ key }) => key !== fields.key), newVariable(fields)];
  }

  /** What a person does in the browser, for a run that waits for approval or an override. */
  decide(run: Run, decision: 'proceed' | 'discard'): void {
    if (!run.gate) throw new Error(`${run.id} is ${run.status}, and waits for no one`);
    run.gate.open(decision === 'proceed');
  }

  /** Starts a run as a person would, on the configuration of an earlier one. */
  rerun({ configuration, isDestroy }: Run, { autoApply = true } = {}): Run {
    return queueRun(this.#service, configuration, {
      message: 'Triggered via UI',
      'auto-apply': autoApply,
      'is-destroy': isDestroy,
    });
  }

  /** Makes a module source, such as a private registry's, stand for a folder. Only a `main.tf.json` can name it. */
  addModule(source: string, folder: string): void {
    this.#engineOptions.modules.set(source, folder);
  }

  /** Holds up a run's status, or the `upload`, `unlock` or `outputs` of a workspace. Returns the release. */
  hold(stage: string, workspace: Workspace): () => void {
    return this.#service.engine.hold(stage, workspace);
  }

  /** Returns a function that calls the fault off. */
  inject(match: RequestMatch, fault: Fault, times = 1): () => void {
    return this.#faults.add(match, fault, times);
  }

  async stop(): Promise<void> {
    for (const server of this.#servers) server.close().closeAllConnections();
    await this.#service.engine.stop();
    await this.#scratch[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #listen(tls: ServingCertificate): Promise<void> {
    const open = async (server: Server): Promise<string> => {
      this.#servers.push(server);
      return `${LOOPBACK}:${await listen(server)}`;
    };
    const serve = (routes: Routes): Server =>
      createServer({ cert: tls.cert, key: tls.key }, (request, response) => {
        this.#handle(routes, request, response).catch(() => response.destroy());
      });
    await writeFile(this.caFile, tls.ca);
    this.address = `https://${await open(serve(API_ROUTES))}`;
    this.#service.blobAddress = `https://${await open(serve(blobRoutes))}`;
    this.#engineOptions.proxy = `http://${await open(createPlainServer((_, response) => response.writeHead(403).end()))}`;
  }

  async #handle(routes: Routes, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '/', this.address);
    const path = url.pathname.startsWith(`${API}/`) ? url.pathname.slice(API.length) : url.pathname;
    const { route = `${request.method ?? ''} ${path}`, params = [] } =
      matchRoute(routes, request.method ?? '', path) ?? {};
    const { authorization } = request.headers;
    const entry: LoggedRequest = { route, path, authorization };
    this.requests.push(entry);
    const call: Call = { service: this.#service, params, query: url.searchParams, body: await buffer(request) };
    const fault = this.#faults.take(entry);
    if (fault && 'delayMs' in fault) await sleep(fault.delayMs, undefined, { ref: false });

    let reply: Reply;
    try {
      if (routes === API_ROUTES && !(route in OPEN_ROUTES)) call.caller = this.#admit(route, authorization);
      reply = fault && 'status' in fault ? fault : found(routes[route])(call);
    } catch (error) {
      reply = (error instanceof Refusal ? error : new Refusal(500, String(error))).reply;
    }
    entry.status = reply.status;
    if (!fault || !('loseReply' in fault)) {
      this.#send(response, reply);
      return;
    }
    if (fault.loseReply !== true) await fault.loseReply();
    response.destroy();
  }

  #admit(route: string, authorization = ''): TokenKind {
    const token = this.#tokens.get(authorization.replace(/^Bearer /, ''));
    if (!token) throw new Refusal(401, 'unauthorized');
    token.recent = counted(token.recent, { limit: this.requestsPerSecond, windowMs: 1000 });
    if (route === RUN_LIST.route) token.runLists = counted(token.runLists, RUN_LIST);
    return token.kind;
  }

  #send(response: ServerResponse, { status, body, headers }: Reply): void {
    response.writeHead(status, {
      'content-type': 'application/vnd.api+json',
      'tfp-api-version': '2.6',
      'tfp-appname': 'HCP Terraform',
      'x-ratelimit-limit': this.requestsPerSecond,
      ...headers,
    });
    response.end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  }
}

/** The times of the requests that count against a limit, with this one. It refuses one past the limit. */
function counted(times: readonly number[], { limit, windowMs }: { limit: number; windowMs: number }): number[] {
  const now = performance.now();
  const recent = times.filter((time) => time > now - windowMs);
  if (recent.length < limit) return [...recent, now];
  const seconds = ((recent[0] ?? now) + windowMs - now) / 1000;
  throw new Refusal(429, 'Too many requests', {
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': seconds.toFixed(3),
  });
}
