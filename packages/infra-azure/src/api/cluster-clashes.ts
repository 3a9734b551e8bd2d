// The rules that span fields. Azure would refuse each of these, but only once half of the cluster is built.
import { isCidr, overlap, rangeOf, reservedIn, within } from './cidr.ts';
import type { FullClusterSpec } from './cluster-defaults.ts';
import { natAddressesOf, type PrivateLinkSpec, type SubnetSpec } from './network-spec.ts';
import { outside, repeats, when, type Problems } from './problems.ts';

const AT = 'spec.networkSpec';
const MAX_PRIVATE_LINKS = 8;

export function* clashes(spec: FullClusterSpec): Problems {
  const { networkSpec: network, bastionSpec } = spec;
  const subnets = [...network.subnets, ...(bastionSpec?.azureBastion ? [bastionSpec.azureBastion.subnet] : [])];
  yield* rangeClashes(subnets);
  yield* priorityClashes(subnets);

  const ports = network.additionalAPIServerLBPorts ?? [];
  const field = `${AT}.additionalAPIServerLBPorts`;
  yield* repeats(
    ports.map(({ name }) => name.toLowerCase()),
    field,
  );
  yield* repeats(
    ports.map(({ port }) => port),
    field,
  );
  const apiPort = spec.controlPlaneEndpoint?.port;
  yield* when(
    apiPort && ports.some(({ port }) => port === apiPort),
    field,
    `${apiPort ?? ''} is the API server's own port`,
  );

  const isReserved = reservedIn(subnets.flatMap(({ cidrBlocks = [] }) => cidrBlocks));
  for (const { privateIP = '' } of network.apiServerLB?.frontendIPs ?? []) {
    const message = `${privateIP} is one of the first four addresses of its subnet, which are Azure's`;
    yield* when(isReserved(privateIP), `${AT}.apiServerLB.frontendIPs`, message);
  }
  for (const key of ['apiServerLB', 'nodeOutboundLB', 'controlPlaneOutboundLB'] as const) {
    const { type, privateLinks: links = [] } = network[key] ?? {};
    const at = `${AT}.${key}.privateLinks`;
    yield* when(links.length > 0 && type !== 'Internal', at, 'needs an Internal apiServerLB');
    yield* when(links.length > MAX_PRIVATE_LINKS, at, `may have at most ${MAX_PRIVATE_LINKS} entries`);
    yield* repeats(
      links.map(({ name }) => name?.toLowerCase()),
      at,
    );
    for (const [index, link] of links.slice(0, MAX_PRIVATE_LINKS).entries())
      yield* privateLinkProblems(link, spec, `${at}[${index}]`);
  }
}

/** The ranges of a subnet with an ID were read from Azure, so two such are never at fault. */
function* rangeClashes(subnets: readonly SubnetSpec[]): Problems {
  const ranges = subnets.flatMap((subnet) =>
    (subnet.cidrBlocks ?? []).filter(isCidr).map((block) => ({ subnet, block, range: rangeOf(block) })),
  );
  for (const [index, { subnet, block, range }] of ranges.entries()) {
    const bits = Number(block.split('/')[1]);
    const misfit = block.includes(':') ? bits !== 64 && 'a /64' : bits > 29 && 'a /29 or larger';
    yield* when(misfit && !subnet.id, `${AT}.subnets`, `${block} of ${subnet.name} must be ${misfit || ''}`);
    const other = ranges.slice(0, index).find((each) => !(each.subnet.id && subnet.id) && overlap(each.range, range));
    if (!other) continue;
    const clash = `${block} of ${subnet.name} overlaps ${other.block} of ${other.subnet.name}`;
    yield { field: `${AT}.subnets`, message: `${clash}: give each subnet cidrBlocks of its own` };
  }
}

function* priorityClashes(subnets: readonly SubnetSpec[]): Problems {
  for (const [group, sharing] of Map.groupBy(subnets, ({ securityGroup }) => securityGroup?.name?.toLowerCase())) {
    const all = sharing.flatMap(({ securityGroup }) => securityGroup?.securityRules ?? []);
    const rules = new Map(all.map((rule) => [rule.name.toLowerCase(), rule])).values();
    for (const same of Map.groupBy(
      rules,
      ({ direction, priority }) => `${direction ?? ''} ${priority ?? ''}`,
    ).values()) {
      const message = `the rules ${same.map(({ name }) => name).join(' and ')} of ${group ?? 'one group'} have the same priority and direction`;
      yield* when(same.length > 1, `${AT}.subnets`, message);
    }
  }
}

function* privateLinkProblems(link: PrivateLinkSpec, { networkSpec: network }: FullClusterSpec, at: string): Problems {
  const addresses = natAddressesOf(link);
  const field = `${at}.natIPConfigurations`;
  yield* when(!link.name, `${at}.name`, 'is required');
  yield* when(link.natIPConfigurations && link.natIpConfigurations, field, 'cannot be set in both spellings');
  yield* outside(addresses.length, [1, 8], `${field}.length`);
  yield* when(new Set(addresses.map(({ subnet }) => subnet)).size > 1, field, 'must all be in one subnet');
  for (const [name, inSubnet] of Map.groupBy(addresses.slice(0, 8), ({ subnet }) => subnet)) {
    const subnet = network.subnets.find((each) => each.name === name);
    yield* when(!subnet, field, `the cluster has no subnet ${name}`);
    const fits = within(subnet?.cidrBlocks);
    for (const { allocationMethod, privateIPAddress = '' } of inSubnet) {
      const misplaced = subnet && allocationMethod === 'Static' && !fits(privateIPAddress);
      yield* when(misplaced, field, `"${privateIPAddress}" is not an address in the subnet`);
    }
  }
  const frontends = link.lbFrontendIPConfigNames ?? [];
  const known = new Set(network.apiServerLB?.frontendIPs.map(({ name }) => name));
  yield* when(
    frontends.length === 0 || !frontends.every((name) => known.has(name)),
    `${at}.lbFrontendIPConfigNames`,
    'must name frontends of the apiServerLB',
  );
}
