import { getCiphers } from 'node:tls';
import { SetupError } from '../base/errors.ts';
import type { TlsPolicy } from './listener.ts';

/** Turns Go's names for a TLS version and for cipher suites into Node's. */
export function tlsPolicy(minVersion: 'VersionTLS12' | 'VersionTLS13', suites: readonly string[]): TlsPolicy {
  // As in Go, the suites of TLS 1.3 are not a setting.
  const chosen = suites.filter((suite) => !/^TLS_(AES|CHACHA20)_/.test(suite)).map(openSslName);
  return {
    minVersion: minVersion === 'VersionTLS13' ? 'TLSv1.3' : 'TLSv1.2',
    ciphers: chosen.length > 0 ? chosen.join(':') : undefined,
  };
}

function openSslName(suite: string): string {
  const name = suite
    .replace(/^TLS_(RSA_WITH_)?|WITH_|_CBC/g, '')
    .replace(/AES_(\d+)/, 'AES$1')
    .replace(/POLY1305_SHA256$/, 'POLY1305')
    .replaceAll('_', '-');
  if (!getCiphers().includes(name.toLowerCase())) throw new SetupError(`unknown TLS cipher suite ${suite}`);
  return name;
}
