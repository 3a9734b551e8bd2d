import { randomUUID } from 'node:crypto';
import { BlockList, isIPv6 } from 'node:net';
import { SIZES, zonesOf } from './catalog.ts';
import { at, groupOf, isObject, kindOf, listAt, Refusal, same, textAt, type Resource } from './model.ts';
import type { Store } from './store.ts';

/** Checks a resource that is about to be stored, and fills in what Azure would. */
type Rule = (resource: Resource, old: Resource | undefined, store: Store) => void;

function refuseIf(wrong: unknown, code: string, message: string): void {
  if (wrong) throw new Refusal(400, code, message);
}

const repeats = (values: unknown[]): boolean => new Set(values).size < values.length;

function prefixesOf(subnet: Resource | undefined): string[] {
  const one = textAt(subnet, 'properties.addressPrefix');
  return one ? [one] : listAt<string>(subnet, 'properties.addressPrefixes');
}

function covers(ranges: string[], range: string): boolean {
  const family = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [network = '', bits] of ranges.map((each) => each.split('/')))
    list.addSubnet(network, Number(bits), family(network));
  const [address = ''] = range.split('/');
  return list.check(address, family(address));
}

export function disksOf(vm: Resource): string[] {
  const osDisk = at(vm, 'properties.storageProfile.osDisk');
  const disks = [
    ...(at(osDisk, 'diffDiskSettings') ? [] : [osDisk]),
    ...listAt(vm, 'properties.storageProfile.dataDisks'),
  ];
  return disks.map((disk) => `${groupOf(vm.id)}/providers/Microsoft.Compute/disks/${textAt(disk, 'name') ?? ''}`);
}

const sizeOf = (vm: Resource): (typeof SIZES)[number] | undefined =>
  SIZES.find(({ name }) => same(name, textAt(vm, 'properties.hardwareProfile.vmSize')));

const virtualMachine: Rule = (vm, old, store) => {
  const { properties } = vm;
  const [zone] = listAt<string>(vm, 'zones');
  const size = sizeOf(vm);
  if (!size) throw new Refusal(400, 'InvalidParameter', 'The VM size is not valid.');
  if (zone && size.closedZones?.includes(zone))
    throw new Refusal(409, 'SkuNotAvailable', 'The size is not in that zone.');
  refuseIf(
    properties.availabilitySet && (zone ?? properties.priority),
    'BadRequest',
    'A zonal or spot VM cannot be in a set.',
  );
  refuseIf(!at(properties, 'storageProfile.imageReference'), 'InvalidParameter', 'The image is missing.');
  refuseIf(
    (textAt(properties, 'osProfile.customData') ?? '').length > 87_380,
    'InvalidParameter',
    'Custom data is too long.',
  );
  for (const path of ['osProfile.customData', 'osProfile.linuxConfiguration', 'storageProfile.imageReference']) {
    if (!old || JSON.stringify(at(old.properties, path)) === JSON.stringify(at(properties, path))) continue;
    throw new Refusal(409, 'PropertyChangeNotAllowed', `Changing ${path} is not allowed.`);
  }
  const others = store.under(vm.id.split('/').slice(0, 3).join('/')).filter((each) => each !== old);
  const cores = others.reduce((sum, each) => sum + (sizeOf(each)?.cpus ?? 0), size.cpus);
  if (cores > store.coreQuota)
    throw new Refusal(409, 'OperationNotAllowed', 'It would exceed the approved cores quota.');
  if (!old && disksOf(vm).some((disk) => store.find(disk))) {
    throw new Refusal(409, 'ConflictingUserInput', 'A disk of that name already exists.');
  }
  const { identity } = vm;
  if (isObject(identity) && identity.type === 'SystemAssigned') {
    identity.principalId = textAt(old, 'identity.principalId') ?? randomUUID();
  }
  for (const id of disksOf(vm)) {
    store.set({
      id,
      name: id.split('/').pop() ?? '',
      managedBy: vm.id,
      properties: { provisioningState: 'Succeeded' },
    });
  }
};

const networkInterface: Rule = (nic, old, store) => {
  for (const { name, properties } of listAt(nic, 'properties.ipConfigurations')) {
    const ipv6 = properties.privateIPAddressVersion === 'IPv6';
    const range = prefixesOf(store.find(textAt(properties, 'subnet.id') ?? '')).find(
      (each) => each.includes(':') === ipv6,
    );
    if (!range) throw new Refusal(400, 'InvalidRequestFormat', `The subnet of ${name} has no range of that family.`);
    const before = listAt(old, 'properties.ipConfigurations').find((each) => each.name === name);
    const [network = ''] = range.split('/');
    const host = store.nextNumber() + 4;
    const fresh = ipv6
      ? network + host.toString(16)
      : network.replace(/\d+\.\d+$/, `${(host >> 8) % 256}.${host % 256}`);
    properties.privateIPAddress = before?.properties.privateIPAddress ?? fresh;
  }
};

export const RULES: Partial<Record<string, Rule>> = {
  virtualmachines: virtualMachine,
  networkinterfaces: networkInterface,
  virtualnetworks(vnet) {
    const space = listAt<string>(vnet, 'properties.addressSpace.addressPrefixes');
    for (const range of listAt(vnet, 'properties.subnets').flatMap(prefixesOf)) {
      refuseIf(!covers(space, range), 'NetcfgSubnetRangeOutsideVnet', `${range} is outside the virtual network.`);
    }
  },
  networksecuritygroups(group) {
    const rules = listAt(group, 'properties.securityRules');
    const ranks = rules.map(({ properties }) => JSON.stringify([properties.direction, properties.priority]));
    refuseIf(repeats(ranks), 'SecurityRuleConflict', 'Two rules have the same priority and direction.');
  },
  loadbalancers(balancer) {
    const rules = ['inboundNatRules', 'loadBalancingRules'].flatMap((list) => listAt(balancer.properties, list));
    const ports = rules.map(({ properties }) =>
      JSON.stringify([properties.frontendIPConfiguration, properties.frontendPort]),
    );
    refuseIf(repeats(ports), 'RulesUseSameFrontendPortAndProtocol', 'Two rules use the same frontend port.');
  },
  publicipaddresses(address, old, store) {
    address.properties.ipAddress = old?.properties.ipAddress ?? `203.0.113.${store.nextNumber() % 256}`;
  },
};

/** The checks that hold for every kind. */
export function checkBasics(resource: Resource): void {
  const keys = Object.keys(resource.tags ?? {});
  refuseIf(keys.length > 50 || keys.some((key) => /[<>%&\\?/]/.test(key)), 'InvalidTag', 'The tags are not valid.');
  const location = textAt(resource, 'location');
  refuseIf(
    !location && !['a', 'roleassignments', 'disks'].includes(kindOf(resource.id)),
    'LocationRequired',
    'No location.',
  );
  const unknownZone = listAt<string>(resource, 'zones').some((zone) => !zonesOf(location ?? '').includes(zone));
  refuseIf(unknownZone, 'LocationNotSupportAvailabilityZones', 'The location does not have those zones.');
}
