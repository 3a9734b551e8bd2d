import type { ImageReference } from '@azure/arm-compute';
import { list as listVms } from '@azure/arm-compute/api/virtualMachines';
import { list as listUniform } from '@azure/arm-compute/api/virtualMachineScaleSetVMs';
import type { Arm } from '../arm/arm.ts';
import { addressOf, sameText } from '../arm/id.ts';
import { itemsOf } from '../arm/pages.ts';
import type { Instance } from '../pools/members.ts';
import type { InstanceModel, SetModel } from '../resources/scale-set.ts';
import { providerIdOf } from '../vm/names.ts';

export const isFlexible = ({ orchestrationMode }: SetModel): boolean => orchestrationMode === 'Flexible';

/** What identifies an image, without what Azure adds. */
export function imageKey(reference: ImageReference = {}): string {
  const { id, communityGalleryImageId, sharedGalleryImageId, publisher, offer, sku, version } = reference;
  return (
    id ??
    communityGalleryImageId ??
    sharedGalleryImageId ??
    [publisher, offer, sku, version].join(':')
  ).toLowerCase();
}

export function instanceOf(model: InstanceModel): Instance {
  const { id = '', name = '', instanceId = name, vmId, provisioningState = '', sku, hardwareProfile } = model;
  return {
    id,
    name,
    instanceId,
    vmId,
    providerId: providerIdOf(id),
    state: provisioningState,
    power: model.instanceView?.statuses?.find(({ code }) => code?.startsWith('PowerState/'))?.code?.split('/')[1],
    image: imageKey(model.storageProfile?.imageReference),
    size: sku?.name ?? hardwareProfile?.vmSize ?? '',
    bootstrap: model.resources?.find((each) => /CAPZ\.\w+\.Bootstrapping$/.test(each.name ?? ''))?.provisioningState,
  };
}

/** All pages, or an error. */
export async function listInstances(arm: Arm, set: SetModel, abortSignal: AbortSignal): Promise<Instance[]> {
  const { group, name } = addressOf(set.id ?? '');
  const options = { abortSignal, expand: 'instanceView' };
  if (!isFlexible(set)) return Array.fromAsync(itemsOf(listUniform(arm.compute, group, name, options)), instanceOf);
  const filter = `'virtualMachineScaleSet/id' eq '${set.id ?? ''}'`;
  const vms = await Array.fromAsync(itemsOf(listVms(arm.compute, group, { ...options, filter })), instanceOf);
  // An AzureMachine may have joined the scale set with a VM of its own.
  return vms.filter((vm) => sameText(vm.name.replace(/_[^_]*$/, ''), name));
}
