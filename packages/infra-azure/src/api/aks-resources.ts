import {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  defineResource,
  READY_COLUMNS,
  templateSchema,
  textColumn,
  type ObjectOf,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { agentPoolSchema, agentPoolStatusSchema, agentPoolTemplateSchema } from './aks-pool-spec.ts';
import { controlPlaneSchema, controlPlaneStatusSchema, controlPlaneTemplateSchema, endpointField } from './aks-spec.ts';
import { progressFields } from './fields.ts';
import { COMMON } from './resources.ts';

export const AzureManagedControlPlane = defineResource({
  ...COMMON,
  kind: 'AzureManagedControlPlane',
  plural: 'azuremanagedcontrolplanes',
  shortNames: ['amcp'],
  description: 'One AKS cluster, with its resource group and network.',
  spec: controlPlaneSchema.describe('What to build.'),
  status: controlPlaneStatusSchema.describe('How far it has come.'),
  columns: [CLUSTER_COLUMN, textColumn('Version', '.status.version'), ...READY_COLUMNS, AGE_COLUMN],
});
export type AzureManagedControlPlane = ObjectOf<typeof AzureManagedControlPlane>;

export const AzureManagedControlPlaneTemplate = defineResource({
  ...COMMON,
  kind: 'AzureManagedControlPlaneTemplate',
  plural: 'azuremanagedcontrolplanetemplates',
  shortNames: ['amcpt'],
  description: 'What a ClusterClass copies to give each Cluster its own AzureManagedControlPlane.',
  spec: templateSchema('AzureManagedControlPlane', controlPlaneTemplateSchema.describe('Its spec.')).describe(
    'The template.',
  ),
});

const { longRunningOperationStates, ...progress } = progressFields;

// Manifests give it no spec, and neither does Cluster API when it copies the empty template.
export const AzureManagedCluster = defineResource({
  ...COMMON,
  kind: 'AzureManagedCluster',
  plural: 'azuremanagedclusters',
  shortNames: ['amc'],
  description: 'The infrastructure of an AKS Cluster. It builds nothing: the control plane does.',
  spec: z.object({ controlPlaneEndpoint: endpointField }).optional().describe('What is copied from the control plane.'),
  status: z.object(progress).describe('How far it has come.'),
  columns: [CLUSTER_COLUMN, ...READY_COLUMNS, AGE_COLUMN],
});
export type AzureManagedCluster = ObjectOf<typeof AzureManagedCluster>;

const AzureManagedClusterTemplate = defineResource({
  ...COMMON,
  kind: 'AzureManagedClusterTemplate',
  plural: 'azuremanagedclustertemplates',
  shortNames: ['amct'],
  description: 'What a ClusterClass copies to give each Cluster its own AzureManagedCluster.',
  spec: templateSchema('AzureManagedCluster', z.object({}).describe('Its spec, which is empty.')).describe(
    'The template.',
  ),
});

export const AzureManagedMachinePool = defineResource({
  ...COMMON,
  kind: 'AzureManagedMachinePool',
  plural: 'azuremanagedmachinepools',
  shortNames: ['ammp'],
  description: 'The AKS agent pool of one MachinePool.',
  spec: agentPoolSchema.describe('What to build.'),
  status: agentPoolStatusSchema.describe('How far it has come.'),
  columns: [CLUSTER_COLUMN, textColumn('Mode', '.spec.mode'), ...READY_COLUMNS, AGE_COLUMN],
});
export type AzureManagedMachinePool = ObjectOf<typeof AzureManagedMachinePool>;

export const AzureManagedMachinePoolTemplate = defineResource({
  ...COMMON,
  kind: 'AzureManagedMachinePoolTemplate',
  plural: 'azuremanagedmachinepooltemplates',
  shortNames: ['ammpt'],
  description: 'What a ClusterClass copies to give each MachinePool its own AzureManagedMachinePool.',
  spec: templateSchema('AzureManagedMachinePool', agentPoolTemplateSchema.describe('Its spec.')).describe(
    'The template.',
  ),
});

export const AKS_RESOURCES = [
  AzureManagedControlPlane,
  AzureManagedControlPlaneTemplate,
  AzureManagedCluster,
  AzureManagedClusterTemplate,
  AzureManagedMachinePool,
  AzureManagedMachinePoolTemplate,
];
