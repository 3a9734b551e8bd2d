import { ULTRA_DISK } from '../api/machine-defaults.ts';
import type { MachineSpec } from '../api/machine-spec.ts';
import type { Size } from '../arm/skus.ts';

export function hasUltraDisk({ dataDisks = [] }: MachineSpec): boolean {
  return dataDisks.some(({ managedDisk }) => managedDisk?.storageAccountType === ULTRA_DISK);
}

/** Why a size can never run this machine, if it cannot. */
export function misfit(spec: MachineSpec, size: Size, zone: string | undefined): string | undefined {
  const { osDisk, securityProfile: security } = spec;
  const { ultraDisks } = size;
  const takesUltra = typeof ultraDisks === 'boolean' ? ultraDisks : zone !== undefined && ultraDisks.includes(zone);
  const lacks: [unknown, string][] = [
    [size.cpus < 2, 'has fewer than 2 vCPUs'],
    [size.memoryGb < 2, 'has less than 2 GB of memory'],
    [osDisk.diffDiskSettings && !size.ephemeralDisk, 'does not support an ephemeral OS disk'],
    [hasUltraDisk(spec) && !takesUltra, `does not support Ultra disks ${zone ? `in zone ${zone}` : 'without a zone'}`],
    [security?.encryptionAtHost && !size.encryptionAtHost, 'does not support encryption at host'],
    [security?.securityType === 'TrustedLaunch' && !size.trustedLaunch, 'does not support trusted launch'],
    [security?.securityType === 'ConfidentialVM' && !size.confidential, 'is not a confidential size'],
  ];
  return lacks.find(([wrong]) => wrong)?.[1];
}

/** Why the subscription may not use the size there today, if it may not. */
export function closure(size: Size, location: string, zone: string | undefined): string | undefined {
  if (!size.available) return `is not available to this subscription in ${location}`;
  if (zone === undefined || size.zones.includes(zone)) return undefined;
  const others = size.zones.length > 0 ? `only in ${size.zones.join(', ')}` : 'or in any other';
  return `is not available in zone ${zone} of ${location}, ${others}`;
}
