import { randomBytes } from 'node:crypto';
import type { ManagedDiskParameters, OSProfile, StorageProfile, VirtualMachineIdentity } from '@azure/arm-compute';
import { quantityValue } from '../api/fields.ts';
import type { MachineSpec, ManagedDiskSpec } from '../api/machine-spec.ts';
import { addressOf, withoutScheme } from '../arm/id.ts';
import { basics, refTo, type Site } from '../resources/site.ts';
import type { VmModel } from '../resources/virtual-machine.ts';
import { hasUltraDisk } from './fit.ts';
import type { Image } from './image.ts';
import { diskName, isWindows } from './names.ts';

const ADMIN = 'capi';

export interface VmPlan {
  id: string;
  spec: MachineSpec;
  role: 'control-plane' | 'node';
  image: Image;
  nics: readonly string[];
  zone?: string;
  availabilitySet?: string;
  bootstrapData: Buffer;
}

export function vmModel(site: Site, plan: VmPlan): VmModel {
  const { id, spec, zone } = plan;
  const { name } = addressOf(id);
  const reservation = refTo(spec.capacityReservationGroupID || undefined);
  return {
    ...basics(site, id, plan.role),
    extendedLocation: site.extendedLocation,
    zones: zone ? [zone] : undefined,
    plan: plan.image.plan,
    identity: identityOf(spec),
    hardwareProfile: { vmSize: spec.vmSize },
    storageProfile: { imageReference: plan.image.imageReference, ...disksOf(spec, name) },
    osProfile: { computerName: name, customData: plan.bootstrapData.toString('base64'), ...loginOf(spec) },
    networkProfile: { networkInterfaces: plan.nics.map((nic, index) => ({ id: nic, primary: index === 0 })) },
    availabilitySet: refTo(plan.availabilitySet),
    virtualMachineScaleSet: refTo(spec.virtualMachineScaleSetID || undefined),
    capacityReservation: reservation && { capacityReservationGroup: reservation },
    ...commonModel(spec),
  };
}

type Spot = Pick<VmModel, 'priority' | 'evictionPolicy' | 'billingProfile'>;

/** The fields that a VM and a scale set have alike. */
export function commonModel(
  spec: MachineSpec,
): Spot & Pick<VmModel, 'securityProfile' | 'diagnosticsProfile' | 'additionalCapabilities'> {
  const boot = spec.diagnostics?.boot;
  const ultraSSDEnabled = spec.additionalCapabilities?.ultraSSDEnabled ?? (hasUltraDisk(spec) || undefined);
  return {
    securityProfile: spec.securityProfile,
    diagnosticsProfile: boot && {
      bootDiagnostics: {
        enabled: boot.storageAccountType !== 'Disabled',
        storageUri: boot.userManaged?.storageAccountURI,
      },
    },
    additionalCapabilities: ultraSSDEnabled === undefined ? undefined : { ultraSSDEnabled },
    ...spotOf(spec),
  };
}

function spotOf({ spotVMOptions: spot }: MachineSpec): Spot {
  if (!spot) return {};
  const billingProfile = spot.maxPrice === undefined ? undefined : { maxPrice: quantityValue(spot.maxPrice) };
  return { priority: 'Spot', evictionPolicy: spot.evictionPolicy, billingProfile };
}

export function userIdentities({ userAssignedIdentities = [] }: MachineSpec): string[] {
  return userAssignedIdentities.map(({ providerID }) => withoutScheme(providerID));
}

export function identityOf(spec: MachineSpec): VirtualMachineIdentity | undefined {
  if (spec.identity === 'SystemAssigned') return { type: 'SystemAssigned' };
  if (spec.identity !== 'UserAssigned') return undefined;
  return {
    type: 'UserAssigned',
    userAssignedIdentities: Object.fromEntries(userIdentities(spec).map((id) => [id, {}])),
  };
}

function storageOf(disk: ManagedDiskSpec | undefined): ManagedDiskParameters | undefined {
  return disk && { ...disk, storageAccountType: disk.storageAccountType || undefined };
}

export function disksOf({ osDisk, dataDisks = [] }: MachineSpec, vmName: string): StorageProfile {
  return {
    osDisk: {
      name: diskName(vmName),
      createOption: 'FromImage',
      osType: osDisk.osType === 'Windows' ? 'Windows' : 'Linux',
      diskSizeGB: osDisk.diskSizeGB,
      // Azure takes an ephemeral disk with no other caching, and the default is None.
      caching: osDisk.diffDiskSettings ? 'ReadOnly' : osDisk.cachingType,
      diffDiskSettings: osDisk.diffDiskSettings,
      managedDisk: storageOf(osDisk.managedDisk),
    },
    dataDisks: dataDisks.map(({ nameSuffix, diskSizeGB, lun = 0, cachingType, managedDisk }) => ({
      name: diskName(vmName, nameSuffix),
      createOption: 'Empty',
      diskSizeGB,
      lun,
      caching: cachingType,
      managedDisk: storageOf(managedDisk),
    })),
  };
}

export function loginOf(spec: MachineSpec): OSProfile {
  const common = { adminUsername: ADMIN, allowExtensionOperations: !spec.disableExtensionOperations };
  if (isWindows(spec)) {
    // Nobody is told it. The first characters meet Windows' rules whatever the rest are.
    const adminPassword = `aZ9-${randomBytes(48).toString('base64url')}`;
    return { ...common, adminPassword, windowsConfiguration: { enableAutomaticUpdates: false } };
  }
  const keyData = Buffer.from(spec.sshPublicKey ?? '', 'base64').toString();
  const publicKeys = [{ path: `/home/${ADMIN}/.ssh/authorized_keys`, keyData }];
  return { ...common, linuxConfiguration: { disablePasswordAuthentication: true, ssh: { publicKeys } } };
}
