import { randomUUID } from 'node:crypto';
import { AGENT_POOL, agentPool, AKS, managedCluster } from './aks.ts';
import { SIZES, zonesOf } from './catalog.ts';
import { at, groupOf, isObject, kindOf, listAt, Refusal, refuseIf, same, subscriptionOf, textAt } from './model.ts';
import type { Resource, Rule } from './model.ts';
import { NETWORK_RULES } from './network-rules.ts';
import { SCALE_SET, scaleSet } from './scale-sets.ts';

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
  // Azure/azure-powershell#28448: an `id` is a resource ID, which the path of a community gallery is not.
  const image = textAt(properties, 'storageProfile.imageReference.id');
  refuseIf(
    image && !/^\/(subscriptions|providers)\//i.test(image),
    'LinkedInvalidPropertyId',
    `${image ?? ''} is no resource ID.`,
  );
  refuseIf(
    (textAt(properties, 'osProfile.customData') ?? '').length > 87_380,
    'InvalidParameter',
    'Custom data is too long.',
  );
  for (const path of ['osProfile.customData', 'osProfile.linuxConfiguration', 'storageProfile.imageReference']) {
    if (!old || JSON.stringify(at(old.properties, path)) === JSON.stringify(at(properties, path))) continue;
    throw new Refusal(409, 'PropertyChangeNotAllowed', `Changing ${path} is not allowed.`);
  }
  const others = store.under(subscriptionOf(vm.id)).filter((each) => each !== old);
  const cores = others.reduce((sum, each) => sum + (sizeOf(each)?.cpus ?? 0), size.cpus);
  if (cores > store.coreQuota(subscriptionOf(vm.id)))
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

/** By full type, in lower case. */
export const RULES: Partial<Record<string, Rule>> = {
  ...Object.fromEntries(Object.entries(NETWORK_RULES).map(([kind, rule]) => [`microsoft.network/${kind}`, rule])),
  'microsoft.compute/virtualmachines': virtualMachine,
  [SCALE_SET]: scaleSet,
  [AKS]: managedCluster,
  [AGENT_POOL]: agentPool,
  // Recorded: a principal that is new is not found yet, unless its type is given.
  'microsoft.authorization/roleassignments'({ properties }) {
    refuseIf(!properties.principalType, 'PrincipalNotFound', 'The principal does not exist in the directory.');
  },
};

/** The checks that hold for every kind. */
export function checkBasics(resource: Resource): void {
  const keys = Object.keys(resource.tags ?? {});
  refuseIf(keys.length > 50 || keys.some((key) => /[<>%&\\?/]/.test(key)), 'InvalidTag', 'The tags are not valid.');
  const location = textAt(resource, 'location');
  refuseIf(
    !location &&
      !['a', 'cname', 'roleassignments', 'disks', 'agentpools', 'members'].includes(kindOf(resource.id)) &&
      !/KubernetesConfiguration/i.test(resource.id),
    'LocationRequired',
    'No location.',
  );
  const unknownZone = listAt<string>(resource, 'zones').some((zone) => !zonesOf(location ?? '').includes(zone));
  refuseIf(unknownZone, 'LocationNotSupportAvailabilityZones', 'The location does not have those zones.');
}
