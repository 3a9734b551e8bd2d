import { BlockList, isIP } from 'node:net';

export type Environment = Readonly<Record<string, string | undefined>>;

/** The proxy for a URL by `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, read as Go programs read them. */
export function proxyFor(url: URL, env: Environment): string | undefined {
  const setting = (name: string): string => (env[name]?.trim() ? env[name] : env[name.toLowerCase()])?.trim() ?? '';
  const proxy = setting(url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (!proxy) return undefined;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, '');
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const exemptions = [
    'localhost',
    '127.0.0.0/8',
    '::1',
    ...setting('NO_PROXY')
      .toLowerCase()
      .split(/[\s,]+/),
  ];
  if (exemptions.some((entry) => exempts(entry, host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function exempts(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  if (entry.includes('/') || isIP(entry)) return inNetwork(entry, host);
  const [, name, onlyPort] = /^\[?(.+?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (name === undefined || (onlyPort !== undefined && onlyPort !== port)) return false;
  if (isIP(name)) return inNetwork(name, host);
  const domain = name.replace(/^\*/, '');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inNetwork(network: string, host: string): boolean {
  const [address = '', bits] = network.split('/');
  const version = isIP(address);
  if (version === 0 || version !== isIP(host)) return false;
  const [family, maxBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const prefix = Number(bits ?? maxBits);
  // Digits alone: a prefix of -0 aborts the whole process in Node's native code.
  if (!/^\d+$/.test(bits ?? '0') || prefix > maxBits) return false;
  const list = new BlockList();
  list.addSubnet(address, prefix, family);
  return list.check(host, family);
}
