import { isResourceId, withoutScheme } from '../arm/id.ts';
import { MAX_ADDRESSES } from './limits.ts';
import { ULTRA_DISK } from './machine-defaults.ts';
import type { ImageSpec, MachineSpec, ManagedDiskSpec } from './machine-spec.ts';
import { immutable, immutableOnceSet, isSame, outside, repeats, when, type Problems } from './problems.ts';
import { isEncodedKey } from './ssh-key.ts';

const DISK_TYPES = [
  ...['Premium_LRS', 'PremiumV2_LRS', 'Premium_ZRS'],
  ...['Standard_LRS', 'StandardSSD_LRS', 'StandardSSD_ZRS', ULTRA_DISK],
];

/** The rules that a machine and its template share. */
export function* machineProblems(spec: MachineSpec, at: string): Problems {
  if (spec.image) yield* imageProblems(spec.image, `${at}.image`);
  const badKey = spec.sshPublicKey && !isEncodedKey(spec.sshPublicKey);
  yield* when(
    badKey,
    `${at}.sshPublicKey`,
    'must be an SSH public key, encoded in base64: use the output of `base64 < KEY.pub`',
  );
  yield* osDiskProblems(spec, `${at}.osDisk`);
  yield* dataDiskProblems(spec, `${at}.dataDisks`);
  yield* identityProblems(spec, at);
  yield* confidentialProblems(spec, `${at}.securityProfile`);

  const olderFields = spec.subnetName || spec.acceleratedNetworking !== undefined;
  const together = 'cannot be set together with subnetName or acceleratedNetworking';
  yield* when(olderFields && spec.networkInterfaces?.length, `${at}.networkInterfaces`, together);
  for (const [index, nic] of (spec.networkInterfaces ?? []).entries()) {
    yield* outside(nic.privateIPConfigs, [1, MAX_ADDRESSES], `${at}.networkInterfaces[${index}].privateIPConfigs`);
  }
  const evicts = spec.osDisk.diffDiskSettings && spec.spotVMOptions?.evictionPolicy === 'Deallocate';
  yield* when(evicts, `${at}.spotVMOptions.evictionPolicy`, 'must be Delete with an ephemeral OS disk');
  yield* repeats(spec.vmExtensions?.map(({ name }) => name.toLowerCase()) ?? [], `${at}.vmExtensions`);
  const forbidden = spec.disableExtensionOperations && spec.vmExtensions?.length;
  yield* when(forbidden, `${at}.vmExtensions`, 'must be empty when disableExtensionOperations is set');
  const boot = spec.diagnostics?.boot;
  const mismatch = (boot?.storageAccountType === 'UserManaged') !== Boolean(boot?.userManaged?.storageAccountURI);
  yield* when(mismatch, `${at}.diagnostics.boot.userManaged`, 'must be set for UserManaged storage, and only for that');
  for (const key of ['capacityReservationGroupID', 'virtualMachineScaleSetID'] as const) {
    yield* when(spec[key] && !isResourceId(spec[key]), `${at}.${key}`, 'must be an Azure resource ID');
  }
}

function* imageProblems({ id, marketplace, computeGallery, sharedGallery }: ImageSpec, at: string): Problems {
  const sources = [id, marketplace, computeGallery, sharedGallery].filter(Boolean);
  yield* when(sources.length !== 1, at, 'needs exactly one of id, marketplace, computeGallery and sharedGallery');
  const half = Boolean(computeGallery?.subscriptionID) !== Boolean(computeGallery?.resourceGroup);
  yield* when(half, `${at}.computeGallery`, 'needs both subscriptionID and resourceGroup, or neither');
}

function* storageProblems(disk: ManagedDiskSpec | undefined, at: string): Problems {
  const unknown = disk && !DISK_TYPES.includes(disk.storageAccountType ?? '');
  yield* when(unknown, `${at}.managedDisk.storageAccountType`, `must be one of ${DISK_TYPES.join(', ')}`);
}

function* osDiskProblems({ osDisk }: MachineSpec, at: string): Problems {
  const { managedDisk, diffDiskSettings, osType } = osDisk;
  yield* when(osType && !['Linux', 'Windows'].includes(osType), `${at}.osType`, 'must be Linux or Windows');
  yield* outside(osDisk.diskSizeGB, [1, 2048], `${at}.diskSizeGB`);
  yield* storageProblems(managedDisk, at);
  const ultra = managedDisk?.storageAccountType === ULTRA_DISK;
  yield* when(ultra, `${at}.managedDisk.storageAccountType`, 'only a data disk can be an Ultra disk');
  const encrypted = diffDiskSettings && managedDisk?.diskEncryptionSet;
  yield* when(encrypted, `${at}.managedDisk.diskEncryptionSet`, 'cannot be set for an ephemeral disk');
}

function* dataDiskProblems({ dataDisks = [] }: MachineSpec, at: string): Problems {
  for (const [index, disk] of dataDisks.entries()) {
    const field = `${at}[${index}]`;
    yield* when(!disk.nameSuffix, `${field}.nameSuffix`, 'cannot be empty');
    yield* outside(disk.diskSizeGB, [4, 32767], `${field}.diskSizeGB`);
    yield* outside(disk.lun, [0, 63], `${field}.lun`);
    yield* storageProblems(disk.managedDisk, field);
    const cached = disk.managedDisk?.storageAccountType === ULTRA_DISK && disk.cachingType !== 'None';
    yield* when(cached, `${field}.cachingType`, 'must be None for an Ultra disk');
  }
  for (const key of ['nameSuffix', 'lun'] as const) {
    const values = dataDisks.map((disk) => disk[key]);
    yield* repeats(values, `${at}[*].${key}`);
  }
}

function* identityProblems(spec: MachineSpec, at: string): Problems {
  const { identity, userAssignedIdentities = [], systemAssignedIdentityRole: role, roleAssignmentName } = spec;
  const field = `${at}.userAssignedIdentities`;
  const mismatch = (identity === 'UserAssigned') !== userAssignedIdentities.length > 0;
  yield* when(mismatch, field, 'must be set when identity is UserAssigned, and only then');
  for (const { providerID } of userAssignedIdentities) {
    yield* when(!isResourceId(withoutScheme(providerID)), field, `"${providerID}" is not an Azure resource ID`);
  }
  const hasRole = roleAssignmentName || !isSame(role, undefined);
  const roleField = `${at}.systemAssignedIdentityRole`;
  yield* when(hasRole && identity !== 'SystemAssigned', roleField, 'needs identity: SystemAssigned');
  yield* when(roleAssignmentName && role?.name, `${roleField}.name`, 'cannot be set together with roleAssignmentName');
  const badName = role?.name && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(role.name);
  yield* when(badName, `${roleField}.name`, 'must be a UUID');
}

function* confidentialProblems({ osDisk, securityProfile = {} }: MachineSpec, at: string): Problems {
  const encryption = osDisk.managedDisk?.securityProfile?.securityEncryptionType;
  if (!encryption) return;
  const { securityType, uefiSettings, encryptionAtHost } = securityProfile;
  const reason = `when the OS disk's securityEncryptionType is ${encryption}`;
  yield* when(securityType !== 'ConfidentialVM', `${at}.securityType`, `must be ConfidentialVM ${reason}`);
  yield* when(!uefiSettings?.vTpmEnabled, `${at}.uefiSettings.vTpmEnabled`, `must be true ${reason}`);
  if (encryption !== 'DiskWithVMGuestState') return;
  yield* when(!uefiSettings?.secureBootEnabled, `${at}.uefiSettings.secureBootEnabled`, `must be true ${reason}`);
  yield* when(encryptionAtHost, `${at}.encryptionAtHost`, `cannot be true ${reason}`);
}

export function* machineUpdateProblems(old: MachineSpec, updated: MachineSpec): Problems {
  const update = { old, updated, at: 'spec' };
  yield* immutable(update, [
    ...['image', 'identity', 'userAssignedIdentities', 'roleAssignmentName', 'osDisk', 'dataDisks'],
    ...['allocatePublicIP', 'enableIPForwarding', 'spotVMOptions', 'securityProfile'],
    ...['capacityReservationGroupID', 'virtualMachineScaleSetID', 'disableExtensionOperations'],
  ]);
  const role = ['name', 'scope', 'definitionID'].map((key) => `systemAssignedIdentityRole.${key}`);
  yield* immutableOnceSet(update, ['sshPublicKey', 'diagnostics', ...role]);
  const { disableVMBootstrapExtension: disabled } = old;
  const flipped = disabled !== undefined && disabled !== updated.disableVMBootstrapExtension;
  yield* when(flipped, 'spec.disableVMBootstrapExtension', 'cannot be changed');

  const filled = old.networkInterfaces?.map((nic, index) =>
    index === 0 && !nic.subnetName ? { ...nic, subnetName: updated.networkInterfaces?.[0]?.subnetName } : nic,
  );
  yield* immutable({ ...update, old: { networkInterfaces: filled } }, ['networkInterfaces']);
}
