import { randomUUID } from 'node:crypto';
import { Refusal, type Json, type Reply } from './model.ts';

export interface Token {
  clientId: string;
  /** What the client proved itself with. */
  proof: 'secret' | 'assertion' | 'metadata';
  scope: string;
  value: string;
  /** The claims of the challenge that it answers. */
  claims?: string;
}

const LIFETIME_S = 3600;

/** Microsoft Entra ID and the instance metadata service, as far as a client's own sign-in needs them. */
export class Login {
  readonly tokens: Token[] = [];
  /** By client ID. A client that is not listed may use any secret. */
  readonly secrets = new Map<string, string>();

  readonly #revoked = new Set<string>();

  /** Revokes the tokens that a client has now. */
  revoke(clientId: string): void {
    for (const token of this.tokens) if (token.clientId === clientId) this.#revoked.add(`Bearer ${token.value}`);
  }

  // Microsoft, "Claims challenges, claims requests and client capabilities".
  challengeIfRevoked(authorization = ''): void {
    if (!this.#revoked.has(authorization)) return;
    const claims = btoa(JSON.stringify({ access_token: { nbf: { essential: true, value: '1700000000' } } }));
    const headers = { 'www-authenticate': `Bearer realm="", error="insufficient_claims", claims="${claims}"` };
    throw new Refusal(401, 'AuthenticationFailed', 'The token was revoked.', { headers });
  }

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
    const asked = { clientId, scope: form.get('scope') ?? '', claims: form.get('claims') ?? undefined };
    return { status: 200, body: this.#issue({ ...asked, proof: secret ? 'secret' : 'assertion' }) };
  }

  #issue(token: Omit<Token, 'value'>): Json {
    const value = `simulated-${randomUUID()}`;
    this.tokens.push({ ...token, value });
    return { token_type: 'Bearer', access_token: value, expires_in: LIFETIME_S };
  }
}
