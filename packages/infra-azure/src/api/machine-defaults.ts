import { randomUUID } from 'node:crypto';
import { annotate, type KubeObject } from '@pentad/shared-runtime';
import type { MachineSpec } from './machine-spec.ts';
import { NETWORK_ROLE_ANNOTATION } from './names.ts';
import { throwawayKey } from './ssh-key.ts';

export const ULTRA_DISK = 'UltraSSD_LRS';
const CONTRIBUTOR = 'b24988ac-6180-42a0-ab88-20f7382dd24c';

/** The defaults that a template gets too. */
export function defaultMachineTemplate(spec: MachineSpec): void {
  const disks = spec.dataDisks ?? [];
  for (const disk of disks) {
    let lun = 0;
    while (disks.some((other) => other.lun === lun)) lun++;
    disk.lun ??= lun;
    disk.cachingType ??= disk.managedDisk?.storageAccountType === ULTRA_DISK ? 'None' : 'ReadWrite';
  }
  if (!spec.networkInterfaces?.length) {
    const { subnetName, acceleratedNetworking } = spec;
    spec.networkInterfaces = [{ subnetName: subnetName || undefined, acceleratedNetworking }];
    delete spec.subnetName;
    delete spec.acceleratedNetworking;
  }
  for (const nic of spec.networkInterfaces) nic.privateIPConfigs ||= 1;
}

/** Fills the empty fields in place, but for those of the role that depend on the cluster. */
export function defaultMachine(spec: MachineSpec): void {
  defaultMachineTemplate(spec);
  spec.identity ??= 'None';
  spec.osDisk.osType ||= 'Linux';
  spec.osDisk.cachingType ??= 'None';
  (spec.diagnostics ??= {}).boot ??= { storageAccountType: 'Managed' };
  if (spec.spotVMOptions) spec.spotVMOptions.evictionPolicy ??= spec.osDisk.diffDiskSettings ? 'Delete' : 'Deallocate';
  if (spec.identity !== 'SystemAssigned') return;
  const role = (spec.systemAssignedIdentityRole ??= {});
  if (spec.roleAssignmentName && !role.name) {
    role.name = spec.roleAssignmentName;
    delete spec.roleAssignmentName;
  }
}

/** Where a machine's cluster is. */
export interface ClusterGroups {
  subscription: string;
  group: string;
  networkGroup: string;
}

/** By default a system-assigned identity is Contributor of its cluster's groups, which is what the cloud provider needs. */
export function defaultRole(
  machine: KubeObject & { spec: MachineSpec },
  { subscription, group, networkGroup }: ClusterGroups,
): void {
  const { identity, systemAssignedIdentityRole: role } = machine.spec;
  if (identity !== 'SystemAssigned' || !role) return;
  if (!role.scope && group.toLowerCase() !== networkGroup.toLowerCase())
    annotate(machine, NETWORK_ROLE_ANNOTATION, 'true');
  role.scope ||= `/subscriptions/${subscription}/resourceGroups/${group}`;
  role.definitionID ||= `/subscriptions/${subscription}/providers/Microsoft.Authorization/roleDefinitions/${CONTRIBUTOR}`;
}

/** The defaults that are random, and so must be chosen once. */
export async function drawRandomDefaults(spec: MachineSpec): Promise<void> {
  spec.sshPublicKey ||= await throwawayKey();
  if (spec.systemAssignedIdentityRole && spec.identity === 'SystemAssigned') {
    spec.systemAssignedIdentityRole.name ||= randomUUID();
  }
}
