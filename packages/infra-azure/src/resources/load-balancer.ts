import type { FrontendIPConfiguration, LoadBalancer as BalancerModel, LoadBalancingRule } from '@azure/arm-network';
import { $delete, createOrUpdate, get } from '@azure/arm-network/api/loadBalancers';
import { jsonEqual } from '@pentad/shared-runtime';
import type { AdditionalPort } from '../api/network-spec.ts';
import { sameText } from '../arm/id.ts';
import { callsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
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
const PROBING = { intervalInSeconds: 15, numberOfProbes: 4 };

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
    update: (live) => merge(site, id, { live, wanted }),
    release: (live) => merge(site, id, { live, wanted: {} }),
  };
}

/** A write replaces the whole load balancer, so all that others added, NAT rules included, is sent back with it. */
function merge(site: Site, id: string, models: Record<'live' | 'wanted', BalancerModel>): BalancerModel | undefined {
  const { live, wanted } = models;
  const merged = { ...live };
  for (const list of LISTS) {
    const [old, ours]: [Part[], Part[]] = [live[list] ?? [], wanted[list] ?? []];
    const kept = old.flatMap((part) => {
      const match = ours.find(({ name }) => sameText(name, part.name));
      if (!site.ledger.has(partId(id, list, part.name))) return [part];
      if (!match) return [];
      return [jsonEqual(editable(list, part), editable(list, match)) ? part : { ...part, ...match }];
    });
    const parts = [...kept, ...ours.filter(({ name }) => !old.some((part) => sameText(name, part.name)))];
    if (!jsonEqual(parts, old)) Object.assign(merged, { [list]: parts });
  }
  return LISTS.some((list) => merged[list] !== live[list]) ? merged : undefined;
}

/** What an edit of the spec can change in a part that is there. The API server's own rule and probe never change. */
function editable(list: List, part: Part): unknown {
  if (part.name === API_RULE || part.name === API_PROBE) return undefined;
  const fields = part as LoadBalancingRule & { port?: number; frontendIPConfigurations?: { id?: string }[] };
  if (list === 'probes') return fields.port;
  if (list === 'loadBalancingRules') return [fields.frontendPort, fields.backendPort, fields.probe?.id?.toLowerCase()];
  if (list !== 'outboundRules') return undefined;
  const frontends = fields.frontendIPConfigurations?.map((frontend) => frontend.id?.toLowerCase()).sort();
  return [frontends, fields.idleTimeoutInMinutes];
}

function listsOf({ id, pool, frontends, api, idleTimeoutInMinutes }: BalancerPlan): Pick<BalancerModel, List> {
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
    name: 'OutboundNATAllProtocols',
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
