import {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  conditionColumn,
  defineResource,
  legacyConditionsSchema,
  ownerColumn,
  READY,
  READY_COLUMNS,
  templateSchema,
  textColumn,
  wide,
  type ObjectOf,
} from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import * as z from 'zod';
import { LIST_VERSION } from './cluster-conversion.ts';
import { clusterSchema, clusterStatusSchema, clusterTemplateSchema } from './cluster-spec.ts';
import { identitySchema } from './identity-spec.ts';
import { machineSchema, machineStatusSchema, machineTemplateStatusSchema } from './machine-spec.ts';
import { GROUP } from './names.ts';

export const COMMON = {
  group: GROUP,
  version: 'v1beta1',
  categories: ['cluster-api'],
  labels: contractLabels({ v1beta2: 'v1beta1' }),
};

const IMMUTABLE = 'The template. Its spec cannot be changed.';

export const AzureCluster = defineResource({
  ...COMMON,
  // Without the conversion webhook, core would find a map where the newer contract has a list.
  labels: contractLabels({ v1beta1: 'v1beta1' }),
  withWebhook: LIST_VERSION,
  kind: 'AzureCluster',
  plural: 'azureclusters',
  description: 'The resource group, network and API endpoint of one Cluster on Azure.',
  spec: clusterSchema.describe('What to build.'),
  status: clusterStatusSchema.describe('How far it has come.'),
  columns: [
    CLUSTER_COLUMN,
    ...READY_COLUMNS,
    wide(textColumn('Resource Group', '.spec.resourceGroup')),
    wide(textColumn('SubscriptionID', '.spec.subscriptionID')),
    wide(textColumn('Location', '.spec.location')),
    wide(textColumn('Endpoint', '.spec.controlPlaneEndpoint.host')),
    AGE_COLUMN,
  ],
});
export type AzureCluster = ObjectOf<typeof AzureCluster>;

export const AzureClusterTemplate = defineResource({
  ...COMMON,
  kind: 'AzureClusterTemplate',
  plural: 'azureclustertemplates',
  description: 'What a ClusterClass copies to give each Cluster its own AzureCluster.',
  spec: templateSchema('AzureCluster', clusterTemplateSchema.describe('Its spec.')).describe(IMMUTABLE),
});
export type AzureClusterTemplate = ObjectOf<typeof AzureClusterTemplate>;

export const AzureMachine = defineResource({
  ...COMMON,
  kind: 'AzureMachine',
  plural: 'azuremachines',
  description: 'The virtual machine of one Machine, with its disks and network interfaces.',
  spec: machineSchema.describe('What to build.'),
  status: machineStatusSchema.describe('How far it has come.'),
  columns: [
    wide(CLUSTER_COLUMN),
    ...READY_COLUMNS,
    wide(conditionColumn('Severity', READY, 'severity')),
    textColumn('State', '.status.vmState'),
    wide(ownerColumn('Machine')),
    wide(textColumn('VM ID', '.spec.providerID')),
    wide(textColumn('VM Size', '.spec.vmSize')),
    AGE_COLUMN,
  ],
});
export type AzureMachine = ObjectOf<typeof AzureMachine>;

export const AzureMachineTemplate = defineResource({
  ...COMMON,
  kind: 'AzureMachineTemplate',
  plural: 'azuremachinetemplates',
  description: 'What Cluster API copies to give each Machine of a set its own AzureMachine.',
  spec: templateSchema('AzureMachine', machineSchema.describe('Its spec.')).describe(IMMUTABLE),
  status: machineTemplateStatusSchema.describe('What a machine from this template offers.'),
});
export type AzureMachineTemplate = ObjectOf<typeof AzureMachineTemplate>;

export const AzureClusterIdentity = defineResource({
  ...COMMON,
  labels: { ...COMMON.labels, 'clusterctl.cluster.x-k8s.io/move-hierarchy': '' },
  kind: 'AzureClusterIdentity',
  plural: 'azureclusteridentities',
  description: 'Credentials for Azure, and the namespaces whose clusters may use them.',
  spec: identitySchema.describe('Who to sign in as.'),
  status: z.object({ conditions: legacyConditionsSchema.optional() }).describe('Not written.'),
  columns: [textColumn('Type', '.spec.type'), AGE_COLUMN],
});
export type AzureClusterIdentity = ObjectOf<typeof AzureClusterIdentity>;
