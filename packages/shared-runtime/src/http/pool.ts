import { readFileSync } from 'node:fs';
import { createSecureContext, getCACertificates } from 'node:tls';
import type { Dispatcher } from 'undici';
import { SetupError } from '../base/errors.ts';
import type { Environment } from './proxy.ts';
import { Pool, ProxyAgent } from './undici.ts';

export interface TlsSettings {
  /** The only authorities to trust. Absent: the system's. */
  ca?: string | string[];
  cert?: string;
  key?: string;
  servername?: string;
  rejectUnauthorized?: boolean;
}

interface Route {
  proxy: string | undefined;
  /** Its `SSL_CERT_FILE` vouches for an HTTPS proxy. */
  env: Environment;
  allowH2?: boolean;
}

const TCP_KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Reusable connections to one origin. Their number has no cap, so long streams never starve other calls. */
export function createPool(origin: string, tls: TlsSettings, { proxy, env, allowH2 = true }: Route): Dispatcher {
  // Callers set their own deadlines, on a clock that tests can drive.
  const options = { allowH2, headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 60_000 };
  // As in Go, each given certificate is a trust anchor, whoever signed it.
  const settings = { ...tls, allowPartialTrustChain: true };
  // Each connection would parse the system's authorities again, which takes 10 ms and 1 MiB.
  const trust = Array.isArray(tls.ca) ? { ...settings, secureContext: createSecureContext(settings) } : settings;
  if (proxy === undefined) return new Pool(origin, { ...options, connect: { ...trust, ...TCP_KEEP_ALIVE } });
  const uri = proxy.replace(/^socks5h:/, 'socks5:');
  // undici would take any `proxyTls` as an order to speak TLS to a SOCKS proxy.
  const proxyTls = uri.startsWith('socks5:')
    ? undefined
    : { ...TCP_KEEP_ALIVE, ca: trustedAuthorities(env), allowPartialTrustChain: true };
  return new ProxyAgent({ ...options, uri, requestTls: { ...trust, allowH2 }, proxyTls });
}

/** Node's authorities plus those in `SSL_CERT_FILE`, or `undefined` when that is not set. */
export function trustedAuthorities(env: Environment): string[] | undefined {
  const file = env.SSL_CERT_FILE;
  if (!file) return undefined;
  try {
    return [...getCACertificates(), readFileSync(file, 'utf8')];
  } catch (cause) {
    throw new SetupError(`cannot read SSL_CERT_FILE ${file}`, { cause });
  }
}
