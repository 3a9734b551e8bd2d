import type { IncomingHttpHeaders } from 'node:http';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** A request that reached the proxy, in Kubernetes' terms. */
export interface ProxiedRequest {
  verb: Verb;
  /** The plural, with its subresource if any: `machines/status`. */
  resource: string;
  namespace?: string;
  name?: string;
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: string;
  /** What the API server answered, once it has. */
  status?: number;
}

export type RequestMatch =
  Partial<Pick<ProxiedRequest, 'verb' | 'resource' | 'namespace' | 'name'>> | ((request: ProxiedRequest) => boolean);

const WRITE_VERBS: Record<string, Verb | undefined> = {
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};
const API_PATH = /\/(?:api|apis\/[^/]+)\/v\w+(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+))?(?:\/(.+))?$/;

export function describeRequest(
  { method, url, headers }: { method: string; url: string; headers: IncomingHttpHeaders },
  body: string,
): ProxiedRequest {
  const { pathname: path, searchParams } = new URL(url, 'https://proxy');
  const [, namespace, plural, name, subresource] = API_PATH.exec(path) ?? [];
  const reading = plural !== undefined && name === undefined ? 'list' : 'get';
  const verb = WRITE_VERBS[method] ?? (searchParams.has('watch') ? 'watch' : reading);
  const resource = [plural, subresource].filter(Boolean).join('/');
  return { verb, resource, namespace, name, path, query: Object.fromEntries(searchParams), headers, body };
}

export function matches(match: RequestMatch, request: ProxiedRequest): boolean {
  if (typeof match === 'function') return match(request);
  return (['verb', 'resource', 'namespace', 'name'] as const).every(
    (field) => match[field] === undefined || match[field] === request[field],
  );
}

/** A write that changes what a controller would find after a restart, which Events and Leases do not. */
export function isStateWrite({ verb, resource }: ProxiedRequest): boolean {
  return Object.values(WRITE_VERBS).includes(verb) && resource !== 'events' && resource !== 'leases';
}
