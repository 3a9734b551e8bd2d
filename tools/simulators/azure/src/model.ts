export type Json = Record<string, unknown>;

/** A resource, or a child that is listed in one, as it travels on the wire. */
export interface Resource extends Json {
  id: string;
  name: string;
  etag?: string;
  tags?: Record<string, string>;
  properties: Json;
  /** What Azure knows of it and never shows. */
  hidden?: Json;
}

/** What Azure answers instead of doing as asked. */
export class Refusal extends Error {
  readonly status: number;
  readonly code: string;
  readonly extras: RefusalExtras;

  constructor(status: number, code: string, ...[message, extras = {}]: [string, RefusalExtras?]) {
    super(message);
    this.status = status;
    this.code = code;
    this.extras = extras;
  }
}

interface RefusalExtras {
  retryAfterMs?: number;
  details?: { code: string; message: string; target?: string }[];
  headers?: Record<string, string>;
}

export function refuseIf(wrong: unknown, code: string, message: string): void {
  if (wrong) throw new Refusal(400, code, message);
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** What a rule may know of the other resources. */
export interface Inventory {
  coreQuota(subscription: string): number;
  nextNumber(): number;
  under(holder: string): Resource[];
  find(id: string): Resource | undefined;
  set(resource: Resource): void;
  put(id: string, body: Json): void;
  delete(id: string): void;
}

/** Checks a resource that is about to be stored, and fills in what Azure would. */
export type Rule = (resource: Resource, old: Resource | undefined, inventory: Inventory) => void;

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
export const subscriptionOf = (id: string): string => id.split('/').slice(0, 3).join('/');
export const providerOf = (id: string): string | undefined => /.*\/providers\/([^/]+)/i.exec(id)?.[1];
export const repeats = (values: unknown[]): boolean => new Set(values).size < values.length;
export const isUnder = (id: string, holder: string): boolean =>
  `${id}/`.toLowerCase().startsWith(`${holder.toLowerCase()}/`);

/** The last type in an ID, in lower case: `subnets`. */
export const kindOf = (id: string): string => id.split('/').at(-2)?.toLowerCase() ?? '';

export const isGroup = (id: string): boolean => same(id, groupOf(id)) && kindOf(id) === 'resourcegroups';

/** Such as `Microsoft.Network/virtualNetworks/subnets`. */
export function typeOf(id: string): string {
  if (isGroup(id)) return 'Microsoft.Resources/resourceGroups';
  const [provider, ...steps] = id.replace(/.*\/providers\//i, '').split('/');
  return [provider, ...steps.filter((_, index) => index % 2 === 0)].join('/');
}

/** Merges objects and replaces lists, as a PATCH does. `null` removes. */
export function merged(target: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const entries = Object.entries(patch).map(
    ([key, value]) => [key, merged(isObject(target) ? target[key] : undefined, value)] as const,
  );
  const all = Object.entries({ ...(isObject(target) && target), ...Object.fromEntries(entries) });
  return Object.fromEntries(all.filter(([, value]) => value !== null));
}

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
