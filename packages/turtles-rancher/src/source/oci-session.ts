import { describeError, parseWith } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { basicAuthorization, type HttpResponse } from '@pentad/shared-runtime/http';
import * as z from 'zod';
import { bearer, bodyOf, get, jsonOf, shown, unavailable, type SourceContext } from './source.ts';

const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** Reads from one repository of a registry, and logs in when it is asked to. */
export class OciSession {
  readonly #origin: string;
  readonly #repository: string;
  readonly #context: SourceContext;
  #login: Record<string, string> | undefined;

  constructor(origin: string, repository: string, context: SourceContext) {
    this.#origin = origin;
    this.#repository = repository;
    this.#context = context;
  }

  async read(path: string, accept = '*/*'): Promise<Buffer> {
    const url = `${this.#origin}/v2/${this.#repository}/${path}`;
    const send = (): Promise<HttpResponse> => get(this.#context, url, { accept, ...this.#login });
    const response = await send().catch((error: unknown) => {
      if (!/wrong version number|packet length too long/.test(describeError(error))) throw error;
      throw unavailable(
        `${this.#origin} does not speak HTTPS: for a plain registry, add http:// to spec.fetchConfig.oci`,
      );
    });
    if (response.status !== 401 || this.#login) return bodyOf(response, url);
    this.#login = await this.#answer(String(response.headers['www-authenticate']));
    return bodyOf(await send(), url);
  }

  #secret(key: string): string | undefined {
    return this.#context.variables.get(`OCI_${key}`);
  }

  #basic(): Record<string, string> {
    const [username = '', password = ''] = [this.#secret('USERNAME'), this.#secret('PASSWORD')];
    if (!username && !password) return {};
    return { authorization: basicAuthorization(username, password) };
  }

  async #answer(challenge: string): Promise<Record<string, string>> {
    if (!/^bearer /i.test(challenge)) return this.#basic();
    return bearer(this.#secret('ACCESS_TOKEN') || (await this.#requestToken(challenge)));
  }

  async #requestToken(challenge: string): Promise<string | undefined> {
    const parameter = (name: string): string => new RegExp(`\\b${name}="([^"]*)"`, 'i').exec(challenge)?.[1] ?? '';
    const realm = URL.parse(parameter('realm'));
    // Credentials that were meant for TLS never travel without it.
    if (!realm || (realm.protocol !== 'https:' && this.#origin.startsWith('https:'))) {
      throw unavailable(`${this.#origin} asks for a login at an address that is not HTTPS`);
    }
    // A proxy or a mirror may know the repository by another name.
    const scopes = [
      ...new Set([`repository:${this.#repository}:pull`, ...parameter('scope').split(' ').filter(Boolean)]),
    ];
    const service = parameter('service');
    const refreshToken = this.#secret('REFRESH_TOKEN');
    if (!refreshToken) {
      realm.searchParams.set('service', service);
      for (const scope of scopes) realm.searchParams.append('scope', scope);
    }
    const response = refreshToken
      ? await this.#refresh(realm, { service, scope: scopes.join(' '), refresh_token: refreshToken })
      : await get(this.#context, realm, this.#basic());
    const subject = `the token from ${shown(realm)}`;
    const reply = parseWith(tokenSchema, jsonOf(bodyOf(response, realm), subject), subject);
    return reply.access_token || reply.token;
  }

  #refresh(realm: URL, form: Record<string, string>): Promise<HttpResponse> {
    return this.#context.http.send({
      method: 'POST',
      url: realm.href,
      subject: shown(realm),
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({ ...form, grant_type: 'refresh_token', client_id: 'turtles-rancher' }).toString(),
      maxBytes: MIB,
      signal: this.#context.signal,
    });
  }
}
