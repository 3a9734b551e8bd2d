import { randomUUID } from 'node:crypto';
import type { Json } from './model.ts';

export interface Token {
  clientId: string;
  /** What the client proved itself with. */
  proof: 'secret' | 'assertion' | 'metadata';
  scope: string;
  value: string;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

const LIFETIME_S = 3600;

/** Microsoft Entra ID and the instance metadata service, as far as a client's own sign-in needs them. */
export class Login {
  readonly tokens: Token[] = [];
  /** By client ID. A client that is not listed may use any secret. */
  readonly secrets = new Map<string, string>();

  clientOf(authorization: string | undefined): string | undefined {
    return this.tokens.findLast(({ value }) => `Bearer ${value}` === authorization)?.clientId;
  }

  /** Nothing if the request is not one for these services. */
  serve(url: URL, body: string): Reply | undefined {
    const base = `${url.origin}/${url.pathname.split('/')[1] ?? ''}`;
    if (url.pathname.endsWith('/.well-known/openid-configuration')) {
      const endpoints = {
        token_endpoint: `${base}/oauth2/v2.0/token`,
        authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
      };
      return { status: 200, body: { ...endpoints, issuer: `${base}/v2.0`, jwks_uri: `${base}/discovery/v2.0/keys` } };
    }
    if (url.pathname.startsWith('/metadata/identity/oauth2/token')) {
      const [clientId, scope] = [url.searchParams.get('client_id') ?? '', url.searchParams.get('resource') ?? ''];
      const expiry = { expires_on: Math.floor(Date.now() / 1000) + LIFETIME_S, resource: scope };
      return { status: 200, body: { ...this.#issue({ clientId, scope, proof: 'metadata' }), ...expiry } };
    }
    if (!url.pathname.endsWith('/oauth2/v2.0/token')) return undefined;
    const form = new URLSearchParams(body);
    const [clientId, secret] = [form.get('client_id') ?? '', form.get('client_secret')];
    const proven = secret ? (this.secrets.get(clientId) ?? secret) === secret : form.has('client_assertion');
    if (!proven || form.get('grant_type') !== 'client_credentials') {
      return {
        status: 401,
        body: { error: 'invalid_client', error_description: 'AADSTS7000215: Invalid client secret.' },
      };
    }
    return {
      status: 200,
      body: this.#issue({ clientId, scope: form.get('scope') ?? '', proof: secret ? 'secret' : 'assertion' }),
    };
  }

  #issue(token: Omit<Token, 'value'>): Json {
    const value = `simulated-${randomUUID()}`;
    this.tokens.push({ ...token, value });
    return { token_type: 'Bearer', access_token: value, expires_in: LIFETIME_S };
  }
}
