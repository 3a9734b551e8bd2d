import {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  defineResource,
  ownerColumn,
  READY_COLUMNS,
  textColumn,
  wide,
  type ObjectOf,
} from '@pentad/shared-runtime';
import { poolMachineSchema, poolMachineStatusSchema, poolSchema, poolStatusSchema } from './pool-spec.ts';
import { COMMON } from './resources.ts';

export const AzureMachinePool = defineResource({
  ...COMMON,
  kind: 'AzureMachinePool',
  plural: 'azuremachinepools',
  shortNames: ['amp'],
  description: 'The scale set of one MachinePool.',
  spec: poolSchema.describe('What to build.'),
  status: poolStatusSchema.describe('How far it has come.'),
  columns: [
    wide(CLUSTER_COLUMN),
    { name: 'Replicas', type: 'integer', jsonPath: '.status.replicas' },
    ...READY_COLUMNS,
    textColumn('State', '.status.provisioningState'),
    wide(ownerColumn('MachinePool')),
    wide(textColumn('VMSS ID', '.spec.providerID')),
    wide(textColumn('VM Size', '.spec.template.vmSize')),
    AGE_COLUMN,
  ],
});
export type AzureMachinePool = ObjectOf<typeof AzureMachinePool>;

export const AzureMachinePoolMachine = defineResource({
  ...COMMON,
  kind: 'AzureMachinePoolMachine',
  plural: 'azuremachinepoolmachines',
  shortNames: ['ampm'],
  description: 'One instance of a scale set. The controller makes these; to remove one, delete its Machine.',
  spec: poolMachineSchema.describe('Which instance it is.'),
  status: poolMachineStatusSchema.describe('How the instance is doing.'),
  columns: [
    wide(CLUSTER_COLUMN),
    textColumn('Version', '.status.version'),
    ...READY_COLUMNS,
    textColumn('State', '.status.provisioningState'),
    wide(textColumn('VMSS VM ID', '.spec.providerID')),
    AGE_COLUMN,
  ],
});
export type AzureMachinePoolMachine = ObjectOf<typeof AzureMachinePoolMachine>;
