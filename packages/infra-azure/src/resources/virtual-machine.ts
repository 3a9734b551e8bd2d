import type { VirtualMachine as VmModel } from '@azure/arm-compute';
import { $delete, createOrUpdate, get } from '@azure/arm-compute/api/virtualMachines';
import { VM_RUNNING } from '../api/names.ts';
import { callsOf, type ResourceType } from '../engine/resource.ts';

export type { VmModel };

export const VirtualMachine: ResourceType<VmModel> = {
  armType: 'Microsoft.Compute/virtualMachines',
  noun: 'virtual machine',
  serviceName: 'virtualmachine',
  condition: VM_RUNNING,
  tagged: true,
  reread: true,
  ...callsOf<'compute', VmModel>('compute', { get, createOrUpdate, $delete }),
  delete: ({ arm, group, name, options }) => $delete(arm.compute, group, name, { ...options, forceDeletion: true }),
};
