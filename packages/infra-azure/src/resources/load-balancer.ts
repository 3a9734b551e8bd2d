import type { FrontendIPConfiguration, LoadBalancer as BalancerModel, LoadBalancingRule } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/loadBalancers';
import { jsonEqual, valueAt } from '@pentad/shared-runtime/data';
import type { AdditionalPort } from '../api/network-spec.ts';
import { sameText } from '../arm/id.ts';
import { callsOf, type Difference, type ResourceType, type Standing, type Wanted } from '../engine/resource.ts';
import { ownerTags } from '../engine/tags.ts';
import { present, refTo, type Place, type Site } from './site.ts';

const LISTS = [
  'frontendIPConfigurations',
  'backendAddressPools',
  'probes',
  'loadBalancingRules',
  'outboundRules',
] as const;
type List = (typeof LISTS)[number];

interface Part {
  name?: string;
}

const API_RULE = 'LBRuleHTTPS';
const API_PROBE = 'HTTPSProbe';
const OUTBOUND_RULE = 'OutboundNATAllProtocols';
const PROBING = { intervalInSeconds: 15, probeThreshold: 1 };

export type { BalancerModel };

export const partId = (balancer: string, list: List, name = ''): string => `${balancer}/${list}/${name}`;

function partsOf(id: string, model: BalancerModel): string[] {
  return LISTS.flatMap((list) => (model[list] ?? []).map(({ name }: Part) => partId(id, list, name)));
}

export const LoadBalancer: ResourceType<BalancerModel> = {
  armType: 'Microsoft.Network/loadBalancers',
  noun: 'load balancer',
  serviceName: 'loadbalancers',
  condition: 'LoadBalancersReady',
  tagged: true,
  exclusive: true,
  lane: (id) => id,
  parts: partsOf,
  ...callsOf<'network', BalancerModel>('network', { get, createOrUpdate, $delete }),
};

export interface BalancerPlan extends Place {
  role: string;
  pool: string;
  idleTimeoutInMinutes?: number;
  frontends: ({ name: string } & ({ publicIp: string } | { privateIp: string; subnet?: string; zones?: string[] }))[];
  /** For one in front of the API servers. */
  api?: { frontPort: number; port: number; additionalPorts: readonly AdditionalPort[] };
}

export function loadBalancer(site: Site, plan: BalancerPlan): Wanted<BalancerModel> {
  const { id, role, frontends } = plan;
  const wanted = listsOf(plan);
  const addresses = frontends.map((frontend) => ('publicIp' in frontend ? frontend.publicIp : frontend.subnet));
  return {
    type: LoadBalancer,
    id,
    needs: [...plan.needs, ...present(...addresses)],
    parts: partsOf(id, wanted),
    create: () => ({
      location: site.location,
      extendedLocation: site.extendedLocation,
      tags: { ...site.tags, ...ownerTags(site.owner, role) },
      sku: { name: 'Standard' },
      ...wanted,
    }),
    differences: (live) => differences(id, live, listsOf(plan, live)),
    update: (live, standing) => merge(site, id, { live, wanted: listsOf(plan, live), standing }),
    release: (live) => merge(site, id, { live, wanted: {} }),
  };
}

/** A write replaces the whole load balancer, so all that others added, NAT rules included, is sent back with it. */
function merge(site: Site, id: string, { live, wanted, standing }: Merge): BalancerModel | undefined {
  const merged = { ...live };
  for (const list of LISTS) {
    const [old, ours]: [Part[], Part[]] = [live[list] ?? [], wanted[list] ?? []];
    const kept = old.flatMap((part) => {
      const match = ours.find(({ name }) => sameText(name, part.name));
      if (!match) return site.ledger.has(partId(id, list, part.name)) ? [] : [part];
      const stays = agree(list, part, match) || standing?.tolerates(partId(id, list, part.name));
      return [stays ? part : { ...part, ...match }];
    });
    const parts = [...kept, ...ours.filter(({ name }) => !old.some((part) => sameText(name, part.name)))];
    if (!jsonEqual(parts, old)) Object.assign(merged, { [list]: parts });
  }
  return LISTS.some((list) => merged[list] !== live[list]) ? merged : undefined;
}

interface Merge {
  live: BalancerModel;
  wanted: BalancerModel;
  standing?: Standing;
}

function differences(id: string, live: BalancerModel, wanted: BalancerModel): Difference[] {
  return LISTS.flatMap((list) =>
    (wanted[list] ?? []).flatMap((part: Part) => {
      const found = live[list]?.find(({ name }: Part) => sameText(name, part.name));
      return found && !agree(list, found, part) ? [{ id: partId(id, list, part.name), wanted: gist(list, part) }] : [];
    }),
  );
}

/** The fields that decide where traffic goes. How often a probe is sent has changed from release to release. */
const COMPARED: Record<List, string[]> = {
  frontendIPConfigurations: ['publicIPAddress', 'privateIPAddress', 'subnet'],
  backendAddressPools: [],
  probes: ['protocol', 'port', 'requestPath'],
  loadBalancingRules: [
    ...['protocol', 'frontendPort', 'backendPort', 'frontendIPConfiguration', 'backendAddressPool', 'probe'],
    ...['enableFloatingIP', 'disableOutboundSnat', 'loadDistribution', 'idleTimeoutInMinutes'],
  ],
  outboundRules: ['protocol', 'frontendIPConfigurations', 'backendAddressPool', 'idleTimeoutInMinutes'],
};

function gist(list: List, part: Part): string {
  const plain = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(plain).sort() : (valueAt(value, ['id']) ?? value);
  return JSON.stringify(COMPARED[list].map((field) => plain(valueAt(part, [field])) || null)).toLowerCase();
}

const agree = (list: List, a: Part, b: Part): boolean => gist(list, a) === gist(list, b);

export const outboundPoolName = (pool: string): string => `${pool}-outbound`;

export function hasOutboundPool(live: BalancerModel | undefined, pool: string): boolean {
  return live?.backendAddressPools?.some(({ name }) => sameText(name, outboundPoolName(pool))) ?? false;
}

/**
 * Azure refuses an interface with a public IP in a pool that has an outbound rule. The rule can move to a pool of its
 * own only while no machine gets out through it. Gives the load balancer after that move, if it is needed and possible.
 */
export function withOutboundPool(live: BalancerModel, id: string, pool: string): BalancerModel | undefined {
  const { backendAddressPools: pools = [], outboundRules: rules = [] } = live;
  const members = pools.find(({ name }) => sameText(name, pool))?.backendIPConfigurations;
  if (members?.length || hasOutboundPool(live, pool) || !rules.some(({ name }) => name === OUTBOUND_RULE))
    return undefined;
  const name = outboundPoolName(pool);
  const backendAddressPool = { id: partId(id, 'backendAddressPools', name) };
  const outboundRules = rules.map((rule) => (rule.name === OUTBOUND_RULE ? { ...rule, backendAddressPool } : rule));
  return { ...live, backendAddressPools: [...pools, { name }], outboundRules };
}

function listsOf(
  { id, pool, frontends, api, idleTimeoutInMinutes }: BalancerPlan,
  live?: BalancerModel,
): Pick<BalancerModel, List> {
  const frontendRefs = frontends.map(({ name }) => ({ id: partId(id, 'frontendIPConfigurations', name) }));
  const common = { backendAddressPool: { id: partId(id, 'backendAddressPools', pool) }, idleTimeoutInMinutes };
  const rule = (name: string, [frontendPort, backendPort]: number[], probe: string): LoadBalancingRule => ({
    ...common,
    name,
    protocol: 'Tcp',
    frontendPort,
    backendPort,
    frontendIPConfiguration: frontendRefs[0],
    probe: { id: partId(id, 'probes', probe) },
    disableOutboundSnat: true,
    enableFloatingIP: false,
    loadDistribution: 'Default',
  });
  const probeOf = ({ name, probe }: AdditionalPort): string => (probe === 'Tcp' ? `${name}-probe` : API_PROBE);
  const outbound = {
    ...common,
    name: OUTBOUND_RULE,
    backendAddressPool: {
      id: partId(id, 'backendAddressPools', hasOutboundPool(live, pool) ? outboundPoolName(pool) : pool),
    },
    protocol: 'All',
    frontendIPConfigurations: frontendRefs,
  };
  return {
    frontendIPConfigurations: frontends.map(frontendOf),
    backendAddressPools: [{ name: pool }],
    outboundRules: frontends.some((frontend) => 'publicIp' in frontend) ? [outbound] : [],
    probes: api && [
      { ...PROBING, name: API_PROBE, protocol: 'Https', port: api.port, requestPath: '/readyz' },
      ...api.additionalPorts
        .filter(({ probe }) => probe === 'Tcp')
        .map((each) => ({ ...PROBING, name: probeOf(each), protocol: 'Tcp', port: each.port })),
    ],
    loadBalancingRules: api && [
      rule(API_RULE, [api.frontPort, api.port], API_PROBE),
      ...api.additionalPorts.map((each) => rule(each.name, [each.port, each.port], probeOf(each))),
    ],
  };
}

function frontendOf(frontend: BalancerPlan['frontends'][number]): FrontendIPConfiguration {
  if ('publicIp' in frontend) return { name: frontend.name, publicIPAddress: { id: frontend.publicIp } };
  const { name, privateIp, subnet, zones } = frontend;
  return { name, privateIPAddress: privateIp, privateIPAllocationMethod: 'Static', subnet: refTo(subnet), zones };
}
