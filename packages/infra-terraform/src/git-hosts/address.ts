import type { HostType } from './repository.ts';

export interface RepositoryAddress {
  hostname: string;
  /** With its port, if the URL is an HTTP one that has one. */
  host: string;
  /** `owner/name`, with any subgroups between them. */
  path: string;
}

const PUBLIC_HOSTS = new Map<string, { type: HostType; apiUrl: string }>([
  ['github.com', { type: 'github', apiUrl: 'https://api.github.com' }],
  ['gitlab.com', { type: 'gitlab', apiUrl: 'https://gitlab.com/api/v4' }],
  ['bitbucket.org', { type: 'bitbucket', apiUrl: 'https://api.bitbucket.org/2.0' }],
]);
const API_PATHS: Record<HostType, string> = {
  github: '/api/v3',
  gitlab: '/api/v4',
  gitea: '/api/v1',
  bitbucket: '/2.0',
};

export const MAX_URL_LENGTH = 2048;

/** Reads an HTTP, SSH or scp-style URL. */
export function parseRepositoryUrl(text: string): RepositoryAddress | undefined {
  if (text.length > MAX_URL_LENGTH) return undefined;
  const url = URL.parse(text.includes('://') ? text : `ssh://${text.replace(/:\/?/, '/')}`);
  const path = url?.pathname.replace(/^\/+|(\.git)?\/*$/g, '') ?? '';
  if (!url?.hostname || !/^[\w.~-]+(\/[\w.~-]+)+$/.test(path)) return undefined;
  const hostname = url.hostname.toLowerCase();
  return { hostname, host: url.protocol.startsWith('http') ? url.host : hostname, path };
}

export function publicHostOf({ hostname }: RepositoryAddress): { type: HostType; apiUrl: string } | undefined {
  return PUBLIC_HOSTS.get(hostname);
}

/** As tofu-controller guesses. */
export function looksLikeGitLab({ hostname }: RepositoryAddress): boolean {
  return hostname.includes('gitlab') || hostname.startsWith('git.');
}

export function defaultApiUrl(host: string, type: HostType): string {
  return PUBLIC_HOSTS.get(host)?.apiUrl ?? `https://${host}${API_PATHS[type]}`;
}
