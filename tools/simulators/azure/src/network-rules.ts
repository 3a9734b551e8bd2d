import { listAt, parentOf, Refusal, refuseIf, repeats, same, subscriptionOf, textAt } from './model.ts';
import type { Inventory, Resource, Rule } from './model.ts';
import { contains, overlap, prefixLength } from './ranges.ts';

const idsAt = (value: unknown, path: string): string[] => listAt(value, path).map(({ id }) => id);
const spaceOf = (vnet: Resource | undefined): string[] => listAt(vnet, 'properties.addressSpace.addressPrefixes');
const poolsOf = (configuration: Resource): string[] =>
  idsAt(configuration, 'properties.loadBalancerBackendAddressPools');
const outboundPoolsOf = (balancer: Resource | undefined): string[] =>
  listAt(balancer, 'properties.outboundRules').map((rule) => textAt(rule, 'properties.backendAddressPool.id') ?? '');

function prefixesOf(subnet: Resource | undefined): string[] {
  const one = textAt(subnet, 'properties.addressPrefix');
  return one ? [one] : listAt<string>(subnet, 'properties.addressPrefixes');
}

/** The IP configurations of all interfaces in the subscription of `id`. */
export function ipConfigurationsNear(id: string, inventory: Inventory): Resource[] {
  const nics = inventory.under(subscriptionOf(id)).filter((each) => /\/networkInterfaces\//i.test(each.id));
  return nics.flatMap((nic) => listAt(nic, 'properties.ipConfigurations'));
}

export const isInPool = (configuration: Resource, pool: string): boolean =>
  poolsOf(configuration).some((each) => same(each, pool));

// Microsoft, "Azure Virtual Network FAQ": the sizes of subnets, and that they neither overlap nor change while in use.
const virtualNetwork: Rule = (vnet, old, inventory) => {
  const subnets = listAt(vnet, 'properties.subnets');
  const before = new Map(listAt(old, 'properties.subnets').map((each) => [each.id.toLowerCase(), prefixesOf(each)]));
  const ranges = subnets.flatMap(prefixesOf);
  // Those that stay have been compared with each other before.
  const known = new Set([...before.values()].flat());
  for (const [index, range] of ranges.entries()) {
    const inside = spaceOf(vnet).some((space) => contains(space, range));
    refuseIf(!inside, 'NetcfgSubnetRangeOutsideVnet', `${range} is outside the virtual network.`);
    const sized = range.includes(':') ? prefixLength(range) === 64 : prefixLength(range) <= 29;
    refuseIf(!sized, 'NetcfgInvalidSubnet', `${range} is not a size that a subnet can have.`);
    const isClash = (each: string): boolean =>
      known.has(each) && known.has(range) ? each === range : overlap(each, range);
    const other = ranges.slice(0, index).find(isClash);
    refuseIf(other, 'NetcfgSubnetRangesOverlap', `${range} overlaps ${other ?? ''}.`);
  }
  for (const subnet of subnets) {
    const isKept = (range: string): boolean =>
      prefixesOf(subnet).includes(range) || prefixesOf(subnet).some((each) => contains(each, range));
    if ((before.get(subnet.id.toLowerCase()) ?? []).every(isKept)) continue;
    const used = ipConfigurationsNear(vnet.id, inventory).some((each) =>
      same(textAt(each, 'properties.subnet.id'), subnet.id),
    );
    refuseIf(used, 'InUseSubnetCannotBeUpdated', `${subnet.name} is in use.`);
  }
  // Microsoft, "Create, change, or delete a virtual network peering", under "Requirements and constraints".
  for (const peering of listAt(vnet, 'properties.virtualNetworkPeerings')) {
    const remote = spaceOf(inventory.find(textAt(peering, 'properties.remoteVirtualNetwork.id') ?? ''));
    const clash = remote.some((theirs) => spaceOf(vnet).some((ours) => overlap(ours, theirs)));
    refuseIf(clash, 'VnetAddressSpacesOverlap', `The networks of ${peering.name} overlap.`);
  }
};

/** Checks an IP configuration that is in a pool with an outbound rule. */
function checkOutboundMember(configuration: Resource): void {
  // Azure/aks-engine#3521.
  refuseIf(
    textAt(configuration, 'properties.publicIPAddress.id'),
    'NicWithPublicIpCannotReferencePoolWithOutboundRule',
    `${configuration.id} has a public IP, and is in a pool that has an outbound rule.`,
  );
  // hashicorp/terraform-provider-azurerm#9084.
  refuseIf(
    configuration.properties.primary === false && configuration.properties.privateIPAddressVersion !== 'IPv6',
    'OutboundRuleCannotBeUsedWithBackendAddressPoolThatIsReferencedBySecondaryIpConfigs',
    `${configuration.id} is not the primary IP configuration.`,
  );
}

const isPublic = (balancer: Resource | undefined): boolean =>
  listAt(balancer, 'properties.frontendIPConfigurations').some(({ properties }) => properties.publicIPAddress);

const networkInterface: Rule = (nic, old, inventory) => {
  const configurations = listAt(nic, 'properties.ipConfigurations');
  // Microsoft, "Backend pool management": an interface is behind at most one public and one internal load balancer.
  const balancers = new Set(configurations.flatMap(poolsOf).map((pool) => inventory.find(parentOf(pool))));
  refuseIf(
    repeats([...balancers].map(isPublic)),
    'NetworkInterfaceUsesMultipleLoadBalancersOfSameType',
    'It refers to two load balancers of the same type.',
  );
  for (const configuration of configurations) {
    const { name, properties } = configuration;
    if ([...balancers].flatMap(outboundPoolsOf).some((pool) => isInPool(configuration, pool))) {
      checkOutboundMember(configuration);
    }
    const ipv6 = properties.privateIPAddressVersion === 'IPv6';
    const subnet = inventory.find(textAt(properties, 'subnet.id') ?? '');
    const range = prefixesOf(subnet).find((each) => each.includes(':') === ipv6);
    if (!range) throw new Refusal(400, 'InvalidRequestFormat', `The subnet of ${name} has no range of that family.`);
    const before = listAt(old, 'properties.ipConfigurations').find((each) => each.name === name);
    const [network = ''] = range.split('/');
    const host = inventory.nextNumber() + 4;
    const fresh = ipv6
      ? network + host.toString(16)
      : network.replace(/\d+\.\d+$/, `${(host >> 8) % 256}.${host % 256}`);
    properties.privateIPAddress = before?.properties.privateIPAddress ?? fresh;
  }
};

// Microsoft, "Private IP addresses": the first four addresses of a subnet are Azure's.
function checkStaticAddress({ properties }: Resource, inventory: Inventory): void {
  const address = textAt(properties, 'privateIPAddress');
  if (!address) return;
  const subnet = inventory.find(textAt(properties, 'subnet.id') ?? '');
  const range = prefixesOf(subnet).find((each) => contains(each, address));
  refuseIf(!range, 'PrivateIPAddressNotInSubnet', `${address} is not in the subnet.`);
  const reserved = contains(range?.replace(/\d+$/, '30') ?? '', address);
  refuseIf(reserved, 'PrivateIPAddressInReservedRange', `${address} is reserved.`);
}

const loadBalancer: Rule = (balancer, _, inventory) => {
  const [natRules, rules, outboundRules] = [
    listAt(balancer, 'properties.inboundNatRules'),
    listAt(balancer, 'properties.loadBalancingRules'),
    listAt(balancer, 'properties.outboundRules'),
  ];
  const keys = (list: Resource[], fields: string[]): string[] =>
    list.map(({ properties }) => JSON.stringify(fields.map((field) => properties[field])).toLowerCase());
  refuseIf(
    repeats(keys([...natRules, ...rules], ['frontendIPConfiguration', 'frontendPort'])),
    'RulesUseSameFrontendPortAndProtocol',
    'Two rules use the same frontend port.',
  );
  // MicrosoftDocs/azure-docs#117762.
  const fixed = rules.filter(({ properties }) => !properties.enableFloatingIP);
  refuseIf(
    repeats(keys(fixed, ['backendAddressPool', 'protocol', 'backendPort'])),
    'RulesUseSameBackendPortProtocolAndPool',
    'Two rules use the same backend port of one pool.',
  );
  // Azure/AzLoadBalancerMigration#10.
  const outbound = outboundRules.flatMap((rule) => idsAt(rule, 'properties.frontendIPConfigurations'));
  refuseIf(
    repeats(outbound),
    'MoreThanOneOutboundRuleUsingSameFrontendIPConfigurationAndProtocolIsNotSupported',
    'Two outbound rules use the same frontend.',
  );
  // Microsoft, "Outbound rules Azure Load Balancer", on disableOutboundSnat.
  for (const { name, properties } of rules) {
    refuseIf(
      !properties.disableOutboundSnat &&
        outbound.some((id) => same(id, textAt(properties, 'frontendIPConfiguration.id'))),
      'LoadBalancingRuleMustDisableSNATSinceSameFrontendIPConfigurationIsReferencedByOutboundRule',
      `${name} shares its frontend with an outbound rule.`,
    );
  }
  for (const configuration of ipConfigurationsNear(balancer.id, inventory)) {
    if (outboundPoolsOf(balancer).some((pool) => isInPool(configuration, pool))) checkOutboundMember(configuration);
  }
  for (const frontend of listAt(balancer, 'properties.frontendIPConfigurations'))
    checkStaticAddress(frontend, inventory);
};

export const NETWORK_RULES: Record<string, Rule> = {
  virtualnetworks: virtualNetwork,
  networkinterfaces: networkInterface,
  loadbalancers: loadBalancer,
  networksecuritygroups(group) {
    const rules = listAt(group, 'properties.securityRules');
    const ranks = rules.map(({ properties }) => JSON.stringify([properties.direction, properties.priority]));
    refuseIf(repeats(ranks), 'SecurityRuleConflict', 'Two rules have the same priority and direction.');
  },
  publicipaddresses(address, old, inventory) {
    address.properties.ipAddress = old?.properties.ipAddress ?? `203.0.113.${inventory.nextNumber() % 256}`;
  },
  // Microsoft, "Disable network policies for Private Link service source IP".
  privatelinkservices(service, _, inventory) {
    for (const configuration of listAt(service, 'properties.ipConfigurations')) {
      const subnet = inventory.find(textAt(configuration, 'properties.subnet.id') ?? '');
      refuseIf(
        subnet?.properties.privateLinkServiceNetworkPolicies !== 'Disabled',
        'PrivateLinkServiceCannotBeCreatedInSubnetThatHasNetworkPoliciesEnabled',
        'The subnet has network policies for private link services.',
      );
      checkStaticAddress(configuration, inventory);
    }
  },
};
