import { SetupError } from '@pentad/shared-runtime';
import { LruMap, sha256 } from '@pentad/shared-runtime/data';
import type { Environment, HttpClient } from '@pentad/shared-runtime/http';
import { RateLimiter, type Clock } from '@pentad/shared-runtime/time';
import { TfeClient } from './client.ts';
import { Transport, type Limiters } from './transport.ts';

/** Two thirds of the 30 a second that a user gets, which leaves room for their other tools. */
const RATE = { perSecond: 20, burst: 10 };
/** The list of runs allows 30 a minute, which no minute at this rate exceeds. */
const RUN_LIST_RATE = { perSecond: 1 / 6, burst: 20 };
const REMEMBERED_TOKENS = 1000;

/** One installation of HCP Terraform or Terraform Enterprise. */
export class TfeService {
  readonly address: string;
  /** No variable names the address. */
  readonly isDefault: boolean;
  readonly #http: HttpClient;
  readonly #clock: Clock;
  readonly #limiters = new LruMap<string, Limiters>(REMEMBERED_TOKENS);

  constructor({ env, http, clock }: { env: Environment; http: HttpClient; clock: Clock }) {
    this.address = addressIn(env);
    this.isDefault = !env.TFE_ADDRESS && !env.TFE_HOSTNAME;
    this.#http = http;
    this.#clock = clock;
  }

  /** All clients with one token share its rate limits. */
  clientFor(token: string, signal: AbortSignal): TfeClient {
    const limiters = this.#limiters.obtain(sha256(token), () => ({
      all: new RateLimiter(this.#clock, RATE),
      runList: new RateLimiter(this.#clock, RUN_LIST_RATE),
    }));
    return new TfeClient(new Transport({ address: this.address, http: this.#http, token, limiters, signal }));
  }
}

export function addressIn({ TFE_ADDRESS, TFE_HOSTNAME }: Environment): string {
  const url = URL.parse(TFE_ADDRESS?.trim() || `https://${TFE_HOSTNAME?.trim() || 'app.terraform.io'}`);
  if (url && ['https:', 'http:'].includes(url.protocol) && !url.username && !url.pathname.startsWith('//')) {
    return url.origin;
  }
  throw new SetupError(
    TFE_ADDRESS
      ? 'TFE_ADDRESS must be a URL with no credentials, such as https://tfe.example.com'
      : 'TFE_HOSTNAME must be a host name, such as tfe.example.com',
  );
}
