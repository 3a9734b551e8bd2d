import { createPrivateKey, sign } from 'node:crypto';
import { Failure, parseWith, step } from '@pentad/shared-runtime';
import { tryParseJson } from '@pentad/shared-runtime/data';
import { basicAuthorization, type HttpClient, type HttpRequest } from '@pentad/shared-runtime/http';
import type { Clock } from '@pentad/shared-runtime/time';
import * as z from 'zod';
import { REASON } from '../api/names.ts';
import type { Login } from './api.ts';
import type { HostType } from './repository.ts';

export interface LoginContext {
  type: HostType;
  apiUrl: string;
  http: HttpClient;
  clock: Clock;
  /** The Secret, as `namespace/name`, and its data. */
  secret: string;
  data: Record<string, string>;
  /** Stores a refresh token that has replaced the last one. */
  rotate(key: string, value: string): Promise<void>;
}

interface Grant {
  token: string;
  lifetimeMs: number;
}

const APP_KEYS = ['githubAppID', 'githubAppInstallationID', 'githubAppPrivateKey'];
const GITLAB_KEYS = ['gitlabOAuthClientID', 'gitlabOAuthClientSecret', 'gitlabOAuthRefreshToken'];
const OAUTH_KEYS = ['oauthClientID', 'oauthClientSecret', 'oauthRefreshToken'];
const KEYS: Record<HostType, string[]> = {
  github: APP_KEYS,
  gitlab: GITLAB_KEYS,
  gitea: OAUTH_KEYS,
  bitbucket: OAUTH_KEYS,
};
const TOKEN_PATHS: Partial<Record<HostType, string>> = {
  gitlab: '/oauth/token',
  gitea: '/login/oauth/access_token',
  bitbucket: '/site/oauth2/access_token',
};
const HOUR_SECONDS = 3600;

const grantSchema = z.object({
  access_token: z.string(),
  refresh_token: z.string().optional(),
  expires_in: z.number().default(HOUR_SECONDS),
});

/** The host's own way to log in, if the Secret has all of its keys, and else the key `token`. */
export function loginOf(context: LoginContext): Login {
  const { type, data, secret } = context;
  const values = KEYS[type].map((key) => data[key]?.trim() ?? '');
  if (values.every(Boolean)) return type === 'github' ? appLogin(context, values) : oauthLogin(context, values);
  const token = data.token?.trim();
  if (token) return { token: () => Promise.resolve(token), forget: () => undefined };
  throw new Failure(REASON.gitLoginFailed, `The Secret ${secret} needs the key token, or ${KEYS[type].join(', ')}`);
}

function appLogin(context: LoginContext, [issuer, installation = '', pem = '']: string[]): Login {
  const { apiUrl, clock } = context;
  const asApp = <T>(method: 'GET' | 'POST', path: string, schema: z.ZodType<T>): Promise<T> =>
    step({ reason: REASON.gitLoginFailed, message: `Cannot log in as the GitHub App in ${context.secret}` }, () => {
      // GitHub allows ten minutes, by its own clock.
      const iat = Math.floor(clock.date().getTime() / 1000) - 60;
      const claims = [
        { alg: 'RS256', typ: 'JWT' },
        { iat, exp: iat + 540, iss: issuer },
      ]
        .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
        .join('.');
      const jwt = `${claims}.${sign('sha256', Buffer.from(claims), createPrivateKey(pem)).toString('base64url')}`;
      return ask(context, { method, url: apiUrl + path, headers: { authorization: `Bearer ${jwt}` } }, schema);
    });
  const path = `/app/installations/${encodeURIComponent(installation)}/access_tokens`;
  return {
    ...renewing(clock, async () => ({
      ...(await asApp('POST', path, z.object({ token: z.string() }))),
      lifetimeMs: HOUR_SECONDS * 1000,
    })),
    user: async () => `${(await asApp('GET', '/app', z.object({ slug: z.string() }))).slug}[bot]`,
  };
}

function oauthLogin(context: LoginContext, [id = '', password = '', first = '']: string[]): Login {
  const { type, apiUrl, clock } = context;
  const site = apiUrl.replace(/\/(api\/v\d|2\.0)$/, '').replace('//api.bitbucket.org', '//bitbucket.org');
  let [latest, stored] = [first, first];
  const login = renewing(clock, async () => {
    const headers = {
      authorization: basicAuthorization(id, password),
      'content-type': 'application/x-www-form-urlencoded',
    };
    const body = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: latest }).toString();
    const grant = await ask(
      context,
      { method: 'POST', url: site + (TOKEN_PATHS[type] ?? ''), headers, body },
      grantSchema,
    );
    latest = grant.refresh_token ?? latest;
    return { token: grant.access_token, lifetimeMs: grant.expires_in * 1000 };
  });
  return {
    ...login,
    async token() {
      const token = await login.token();
      const current = latest;
      // The one in the Secret is spent, so this is tried until it has worked.
      if (stored !== current) await context.rotate(KEYS[type][2] ?? '', current);
      stored = current;
      return token;
    },
  };
}

/** Asks once for all who wait, and again when most of the token's lifetime has passed. */
function renewing(clock: Clock, grant: () => Promise<Grant>): Login {
  let current: { token: string; renewAt: number } | undefined;
  let asking: Promise<string> | undefined;
  const renew = async (): Promise<string> => {
    const { token, lifetimeMs } = await grant();
    current = { token, renewAt: clock.now() + 0.8 * lifetimeMs };
    return token;
  };
  return {
    token() {
      if (current && clock.now() < current.renewAt) return Promise.resolve(current.token);
      return (asking ??= renew().finally(() => (asking = undefined)));
    },
    forget: () => (current = undefined),
  };
}

async function ask<T>(
  { http, secret }: LoginContext,
  request: Omit<HttpRequest, 'subject'>,
  schema: z.ZodType<T>,
): Promise<T> {
  const { status, body } = await http.send({ ...request, subject: 'a token', maxBytes: 65_536 });
  if (status < 300) return parseWith(schema, tryParseJson(body.toString()), 'the reply to the login');
  throw new Failure(
    REASON.gitLoginFailed,
    `${new URL(request.url).host} answered ${status} to the login in the Secret ${secret}`,
  );
}
