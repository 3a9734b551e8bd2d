import { createHash, randomUUID, verify } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen, LOOPBACK } from '@pentad/sandbox';
import { isJsonObject, isList, tryParseJson, valueAt } from '@pentad/shared-runtime/data';
import { BITBUCKET } from './bitbucket.ts';
import { Call, Refusal, type Dialect } from './dialect.ts';
import { GITHUB } from './github.ts';
import { GITLAB } from './gitlab.ts';
import { Repository } from './repository.ts';

const DIALECTS = { github: GITHUB, gitlab: GITLAB, bitbucket: BITBUCKET };
const APP_ROUTES: Record<string, string | undefined> = {
  'GET /app': 'slug',
  'POST /app/installations/7/access_tokens': 'token',
};

type Fault = 'limited' | 'failing' | 'lost' | undefined;

interface Reply {
  status: number;
  headers?: Record<string, string>;
  json?: object;
}

export class GitHost {
  readonly repository = new Repository();
  /** Each call so far, as its method and its path under the API. */
  readonly requests: string[] = [];
  token: string = randomUUID();
  /** For the OAuth client `client`, whose secret is `secret`. */
  refreshToken: string = randomUUID();
  /** Of the GitHub App, whose installation is 7. */
  appPublicKey = '';
  pageSize = 2;
  /** How long a limit lasts. */
  limitSeconds = 2;
  intercept: (request: string) => Fault | Promise<Fault> = () => undefined;
  readonly type: keyof typeof DIALECTS;
  readonly #dialect: Dialect;
  #origin = '';

  static async start(type: GitHost['type'], { defer }: { defer: (stop: () => unknown) => void }): Promise<GitHost> {
    const host = new GitHost(type);
    const server = createServer((request, response) => {
      host.#serve(request).then(
        (reply) =>
          reply ? response.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.json)) : response.destroy(),
        () => response.destroy(),
      );
    });
    host.#origin = `http://${LOOPBACK}:${await listen(server)}`;
    defer(() => server.close().closeAllConnections());
    return host;
  }

  private constructor(type: GitHost['type']) {
    this.type = type;
    this.#dialect = DIALECTS[type];
  }

  get apiUrl(): string {
    return this.#origin + this.#dialect.apiPath;
  }

  async #serve(message: IncomingMessage): Promise<Reply | undefined> {
    const url = new URL(message.url ?? '', this.#origin);
    const request = `${message.method ?? ''} ${url.pathname.replace(this.#dialect.apiPath, '')}`;
    const body = await text(message);
    this.requests.push(request + url.search);
    const fault = await this.intercept(request + url.search);
    if (fault === 'limited') return this.#dialect.limited(Math.ceil(Date.now() / 1000) + this.limitSeconds);
    if (fault === 'failing') return { status: 502 };
    let reply: Reply;
    try {
      const login = this.#logIn(request, message.headers.authorization ?? '', body);
      reply = login ? { status: 200, json: login } : this.#route(request, url, body);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply = { status: error.status, json: { message: error.message } };
    }
    const etag = `"${createHash('sha1').update(JSON.stringify(reply.json)).digest('hex')}"`;
    if (fault === 'lost') return undefined;
    if (message.method !== 'GET' || reply.status !== 200 || this.#dialect.wrapsLists) return reply;
    return message.headers['if-none-match'] === etag
      ? { status: 304 }
      : { ...reply, headers: { ...reply.headers, etag } };
  }

  /** The answer to a call that asks for a token. Any other call must have one. */
  #logIn(request: string, authorization: string, body: string): object | undefined {
    const refusal = new Refusal(401, 'Bad credentials');
    if (request === `POST ${this.#dialect.oauthPath ?? ''}`) {
      const isClient = authorization === `Basic ${btoa('client:secret')}`;
      if (!isClient || new URLSearchParams(body).get('refresh_token') !== this.refreshToken) throw refusal;
      return { access_token: this.token, refresh_token: (this.refreshToken = randomUUID()), expires_in: 7200 };
    }
    const field = this.type === 'github' ? APP_ROUTES[request] : undefined;
    if (field === undefined) {
      if (authorization !== `Bearer ${this.token}`) throw refusal;
      return undefined;
    }
    const [header = '', claims = '', signature = ''] = authorization.replace('Bearer ', '').split('.');
    const secondsLeft =
      Number(valueAt(tryParseJson(Buffer.from(claims, 'base64url').toString()), ['exp'])) - Date.now() / 1000;
    const isSigned = verify(
      'sha256',
      Buffer.from(`${header}.${claims}`),
      this.appPublicKey,
      Buffer.from(signature, 'base64url'),
    );
    if (!isSigned || !(secondsLeft > 0 && secondsLeft <= 600)) throw refusal;
    return { [field]: field === 'token' ? this.token : 'planner' };
  }

  #route(request: string, url: URL, body: string): Reply {
    const call = new Call(this.repository, url.searchParams, [tryParseJson(body)].find(isJsonObject) ?? {});
    for (const [pattern, route] of Object.entries(this.#dialect.routes)) {
      const [match, ...parts] = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(request) ?? [];
      if (match === undefined) continue;
      const json = route(call, ...parts);
      return isList(json) ? this.#page(json, url) : { status: request.startsWith('POST') ? 201 : 200, json };
    }
    throw new Refusal(404, 'Not Found');
  }

  #page(all: unknown[], url: URL): Reply {
    const { pageSizeParameter, wrapsLists } = this.#dialect;
    const size = Math.min(Number(url.searchParams.get(pageSizeParameter) ?? 10), this.pageSize);
    const page = Number(url.searchParams.get('page') ?? 1);
    const values = all.slice((page - 1) * size, page * size);
    url.searchParams.set('page', String(page + 1));
    const next = page * size < all.length ? url.href : undefined;
    if (wrapsLists) return { status: 200, json: { values, next } };
    return { status: 200, json: values, headers: next === undefined ? {} : { link: `<${next}>; rel="next"` } };
  }
}
