export type Json = Record<string, unknown>;

/** A resource, or a child that is listed in one, as it travels on the wire. */
export interface Resource extends Json {
  id: string;
  name: string;
  etag?: string;
  tags?: Record<string, string>;
  properties: Json;
}

/** What Azure answers instead of doing as asked. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  retryAfterMs: number | undefined;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const at = (value: unknown, path: string): unknown =>
  path.split('.').reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);

export function textAt(value: unknown, path: string): string | undefined {
  const found = at(value, path);
  return typeof found === 'string' ? found : undefined;
}

export function listAt<T = Resource>(value: unknown, path: string): T[] {
  const found = at(value, path);
  return Array.isArray(found) ? (found as T[]) : [];
}

export const same = (a: string | undefined, b: string | undefined): boolean => a?.toLowerCase() === b?.toLowerCase();
export const parentOf = (id: string): string => id.split('/').slice(0, -2).join('/');
export const groupOf = (id: string): string => id.split('/').slice(0, 5).join('/');
export const isUnder = (id: string, holder: string): boolean =>
  `${id}/`.toLowerCase().startsWith(`${holder.toLowerCase()}/`);

/** The last type in an ID, in lower case: `subnets`. */
export const kindOf = (id: string): string => id.split('/').at(-2)?.toLowerCase() ?? '';

/** The lists in which a resource holds its children. */
export const CHILDREN: Partial<Record<string, string[]>> = {
  virtualnetworks: ['subnets', 'virtualNetworkPeerings'],
  networksecuritygroups: ['securityRules'],
  routetables: ['routes'],
  networkinterfaces: ['ipConfigurations'],
  loadbalancers: [
    ...['frontendIPConfigurations', 'backendAddressPools', 'probes'],
    ...['loadBalancingRules', 'outboundRules', 'inboundNatRules'],
  ],
};

export function childrenOf(resource: Resource): Resource[] {
  return (CHILDREN[kindOf(resource.id)] ?? []).flatMap((list) => listAt(resource.properties, list));
}

/** The list of its parent that an ID belongs in, if it is such a child. */
export function listOf(id: string): string | undefined {
  return CHILDREN[kindOf(parentOf(id))]?.find((list) => same(list, kindOf(id)));
}

/** The IDs of the networking and compute resources that a body points to. */
export function referencesIn(value: unknown, key = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, key));
  if (!isObject(value)) return [];
  const isReference = typeof value.id === 'string' && value.name === undefined;
  if (!isReference) return Object.entries(value).flatMap(([name, inner]) => referencesIn(inner, name));
  const modelled = /Microsoft\.Network\/(?!applicationSecurityGroups)|\/availabilitySets\//i.test(String(value.id));
  return modelled && key !== 'virtualMachine' ? [String(value.id)] : [];
}
