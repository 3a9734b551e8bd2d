import { hash } from 'node:crypto';
import { at, childrenOf, groupOf, isObject, kindOf, listAt, listOf, same, textAt, typeOf } from './model.ts';
import type { Inventory, Json, Resource } from './model.ts';
import { showPools } from './aks.ts';
import { ipConfigurationsNear, isInPool } from './network-rules.ts';

const guidOf = (id: string): string =>
  hash('md5', id.toLowerCase()).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');

// Recorded: references back to a resource's users come in upper case.
const backReferences = (users: Resource[]): Json[] | undefined =>
  users.length > 0 ? users.map(({ id }) => ({ id: id.toUpperCase() })) : undefined;

const DEFAULT_RULES = ['Inbound', 'Outbound'].flatMap((direction) =>
  [
    { name: 'AllowVnet', access: 'Allow', priority: 65000, prefix: 'VirtualNetwork' },
    { name: 'DenyAll', access: 'Deny', priority: 65500, prefix: '*' },
  ].map(({ name, prefix, ...rank }) => ({
    name: name + direction.replace('b', 'B'),
    properties: { ...rank, direction, protocol: '*', sourceAddressPrefix: prefix, destinationAddressPrefix: prefix },
  })),
);

/** Recorded: what Azure fills in, by kind. */
const FILLED: Partial<Record<string, (resource: Resource, inventory: Inventory) => void>> = {
  subnets({ id, properties }, inventory) {
    properties.privateEndpointNetworkPolicies ??= 'Disabled';
    properties.privateLinkServiceNetworkPolicies ??= 'Enabled';
    const users = ipConfigurationsNear(id, inventory).filter((each) => same(textAt(each, 'properties.subnet.id'), id));
    properties.ipConfigurations = backReferences(users);
  },
  backendaddresspools({ id, properties }, inventory) {
    const members = ipConfigurationsNear(id, inventory).filter((each) => isInPool(each, id));
    properties.backendIPConfigurations = backReferences(members);
  },
  networksecuritygroups({ properties }) {
    properties.defaultSecurityRules = DEFAULT_RULES;
  },
  availabilitysets({ id, properties }, inventory) {
    const members = inventory.under(groupOf(id)).filter((vm) => same(textAt(vm, 'properties.availabilitySet.id'), id));
    properties.virtualMachines = backReferences(members) ?? [];
  },
  managedclusters: showPools,
  virtualmachinescalesets({ id, properties }) {
    properties.uniqueId = guidOf(id);
    const profile = properties.virtualMachineProfile;
    const [os, disk] = [at(profile, 'osProfile'), at(profile, 'storageProfile.osDisk')];
    if (isObject(os)) Object.assign(os, { customData: undefined, adminPassword: undefined });
    if (isObject(disk)) disk.managedDisk ??= { storageAccountType: 'Premium_LRS' };
    for (const extension of listAt(profile, 'extensionProfile.extensions'))
      if (isObject(extension.properties)) delete extension.properties.protectedSettings;
  },
  virtualmachines(vm, inventory) {
    const { id, properties } = vm;
    properties.vmId ??= guidOf(id);
    if (isObject(properties.osProfile)) {
      Object.assign(properties.osProfile, { customData: undefined, adminPassword: undefined });
    }
    for (const disk of [at(properties, 'storageProfile.osDisk'), ...listAt(properties, 'storageProfile.dataDisks')]) {
      if (!isObject(disk)) continue;
      const diskId = `${groupOf(id)}/providers/Microsoft.Compute/disks/${textAt(disk, 'name') ?? ''}`;
      disk.managedDisk = { ...(isObject(disk.managedDisk) ? disk.managedDisk : {}), id: diskId };
    }
    const extensions = inventory.under(`${id}/extensions`).map((each) => view(each, inventory));
    if (extensions.length > 0) vm.resources = extensions;
  },
};

/** What a GET shows: no secrets, and what follows from other resources. */
export function view(resource: Resource, inventory: Inventory, expand?: string | null): Resource {
  const copy = structuredClone(resource);
  delete copy.hidden;
  if (expand !== 'instanceView') delete copy.properties.instanceView;
  const { id, properties, sku } = copy;
  delete properties.protectedSettings;
  if (properties.provisioningState === 'Updating') delete properties.ipAddress;
  if (/Microsoft\.Network/i.test(id) && !listOf(id)) properties.resourceGuid = guidOf(id);
  if (isObject(sku) && /^(loadbalancers|publicipaddresses|natgateways)$/.test(kindOf(id))) sku.tier ??= 'Regional';
  for (const each of [copy, ...childrenOf(copy)]) {
    each.type = typeOf(each.id);
    FILLED[kindOf(each.id)]?.(each, inventory);
  }
  return copy;
}
