import { hash, randomBytes, randomUUID } from 'node:crypto';
import { SIZES } from './catalog.ts';
import {
  at,
  groupOf,
  isObject,
  listAt,
  parentOf,
  Refusal,
  refuseIf,
  same,
  subscriptionOf,
  textAt,
  typeOf,
} from './model.ts';
import type { Inventory, Json, Resource, Rule } from './model.ts';

export const SCALE_SET = 'microsoft.compute/virtualmachinescalesets';

const PROFILE = 'properties.virtualMachineProfile';
const MAX_MODELS = 10;
// Microsoft, "Modify a Virtual Machine Scale Set", under "Properties with restrictions on modification".
const FIXED = [
  ...['location', 'properties.orchestrationMode', 'properties.platformFaultDomainCount'],
  ...['priority', 'storageProfile.osDisk.managedDisk.storageAccountType'].map((path) => `${PROFILE}.${path}`),
];

const isFlexible = (set: Resource): boolean => set.properties.orchestrationMode === 'Flexible';
const capacityOf = (set: Resource): number => Number(at(set, 'sku.capacity') ?? 0);
const modelOf = (set: Resource): string => hash('md5', JSON.stringify([at(set, 'sku.name'), at(set, PROFILE)]));

/** The ID of the scale set that made a resource, if one did. */
export function setOf(resource: Resource): string | undefined {
  if (same(typeOf(resource.id), `${SCALE_SET}/virtualMachines`)) return parentOf(resource.id);
  return resource.hidden ? textAt(resource, 'properties.virtualMachineScaleSet.id') : undefined;
}

/** Oldest first. */
export function instancesOf(set: Pick<Resource, 'id'>, inventory: Inventory): Resource[] {
  return inventory.under(groupOf(set.id)).filter((each) => same(setOf(each), set.id));
}

export const scaleSet: Rule = (set, old, inventory) => {
  const size = SIZES.find(({ name }) => same(name, textAt(set, 'sku.name')));
  if (!size) throw new Refusal(400, 'InvalidParameter', 'The VM size is not valid.');
  const zones = listAt<string>(set, 'zones');
  const lost = listAt<string>(old, 'zones').some((zone) => !zones.includes(zone));
  const changed = lost ? 'zones' : old && FIXED.find((path) => at(old, path) !== at(set, path));
  if (changed) throw new Refusal(409, 'PropertyChangeNotAllowed', `Changing ${changed} is not allowed.`);
  // Microsoft, "Azure Spot Virtual Machines for Virtual Machine Scale Sets".
  const profile = at(set, PROFILE);
  const isSpot = at(profile, 'priority') === 'Spot';
  refuseIf(isSpot && size.name.startsWith('Standard_B'), 'BadRequest', 'The size cannot be a spot VM.');
  const deallocates = isSpot && at(profile, 'evictionPolicy') !== 'Delete';
  refuseIf(
    deallocates && at(profile, 'storageProfile.osDisk.diffDiskSettings'),
    'BadRequest',
    'An ephemeral disk needs the policy Delete.',
  );
  refuseIf(
    isFlexible(set) && !at(profile, 'networkProfile.networkApiVersion'),
    'BadRequest',
    'networkApiVersion is required.',
  );

  const instances = instancesOf(set, inventory);
  // kubernetes-sigs/cluster-api-provider-azure#4958.
  const models = new Set([...instances.map((each) => at(each, 'hidden.model')), modelOf(set)]);
  refuseIf(models.size > MAX_MODELS, 'BadRequest', `${set.name} has reached its limit of ${MAX_MODELS} models.`);
  if (capacityOf(set) > instances.length && capacityOf(set) * size.cpus > inventory.coreQuota(subscriptionOf(set.id))) {
    throw new Refusal(409, 'OperationNotAllowed', 'It would exceed the approved cores quota.');
  }
  if (isObject(set.identity) && set.identity.type === 'SystemAssigned') {
    set.identity.principalId = textAt(old, 'identity.principalId') ?? randomUUID();
  }
  // A lower capacity deletes the newest, undrained.
  for (const { id } of instances.slice(capacityOf(set))) inventory.delete(id);
  const taken = new Set(instances.map(({ instanceId }) => instanceId));
  for (let [count, number] = [instances.length, 0]; count < capacityOf(set); number++) {
    if (taken.has(String(number))) continue;
    inventory.set(newInstance(set, String(number)));
    count++;
  }
};

// Microsoft, "Orchestration modes for Virtual Machine Scale Sets in Azure" and "Understand instance IDs".
function newInstance(set: Resource, instanceId: string): Resource {
  const profile = structuredClone(at(set, PROFILE));
  const size = textAt(set, 'sku.name');
  const image = at(profile, 'storageProfile.imageReference');
  const properties = {
    provisioningState: 'Creating',
    vmId: randomUUID(),
    storageProfile: { imageReference: { ...(isObject(image) && image), exactVersion: '1.0.0' } },
    osProfile: { customData: at(profile, 'osProfile.customData') },
    instanceView: powerView('running'),
  };
  const resources = listAt(profile, 'extensionProfile.extensions').map(({ name }) => ({
    name,
    properties: { provisioningState: 'Succeeded' },
  }));
  const common = { location: set.location, tags: set.tags, resources, hidden: { model: modelOf(set) } };
  if (!isFlexible(set)) {
    return {
      ...common,
      id: `${set.id}/virtualMachines/${instanceId}`,
      name: `${set.name}_${instanceId}`,
      instanceId,
      sku: { name: size },
      properties,
    };
  }
  const name = `${set.name}_${randomBytes(4).toString('hex')}`;
  const own = { hardwareProfile: { vmSize: size }, virtualMachineScaleSet: { id: set.id } };
  return {
    ...common,
    id: `${groupOf(set.id)}/providers/Microsoft.Compute/virtualMachines/${name}`,
    name,
    properties: { ...properties, ...own },
  };
}

export const powerView = (state: string): Json => ({
  statuses: [{ code: 'ProvisioningState/succeeded' }, { code: `PowerState/${state}` }],
});

/** Ends the making of new instances. A failed operation leaves the last one Failed. */
export function finishInstances(set: Pick<Resource, 'id'>, inventory: Inventory, failed: boolean): void {
  const fresh = instancesOf(set, inventory).filter(({ properties }) => properties.provisioningState === 'Creating');
  for (const each of fresh)
    each.properties.provisioningState = failed && each === fresh.at(-1) ? 'Failed' : 'Succeeded';
}

/** An instance takes its place in the capacity with it, and a scale set its instances. */
export function afterDeletion(resource: Resource, inventory: Inventory): void {
  const set = inventory.find(setOf(resource) ?? '');
  if (set && isObject(set.sku)) {
    set.sku.capacity = capacityOf(set) - 1;
    inventory.set(set);
  }
  if (!same(typeOf(resource.id), SCALE_SET)) return;
  for (const { id } of instancesOf(resource, inventory)) inventory.delete(id);
}
