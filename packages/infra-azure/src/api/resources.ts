import {
  AGE_COLUMN,
  conditionColumn,
  contractLabels,
  defineResource,
  legacyConditionsSchema,
  READY_COLUMNS,
  templateMetadataSchema,
  type Column,
  type ObjectOf,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { clusterSchema, clusterStatusSchema, clusterTemplateSchema } from './cluster-spec.ts';
import { identitySchema } from './identity-spec.ts';
import { machineSchema, machineStatusSchema, machineTemplateStatusSchema } from './machine-spec.ts';
import { GROUP } from './names.ts';

const common = {
  group: GROUP,
  version: 'v1beta1',
  categories: ['cluster-api'],
  labels: contractLabels({ v1beta1: 'v1beta1' }),
};

const column = (name: string, jsonPath: string): Column => ({ name, type: 'string', jsonPath });
const wide = (narrow: Column): Column => ({ ...narrow, priority: 1 });
const clusterColumn = column('Cluster', ".metadata.labels['cluster\\.x-k8s\\.io/cluster-name']");
const messageColumn = wide(conditionColumn('Message', 'Ready', 'message'));

export const AzureCluster = defineResource({
  ...common,
  kind: 'AzureCluster',
  plural: 'azureclusters',
  description: 'The resource group, network and API endpoint of one Cluster on Azure.',
  spec: clusterSchema.describe('What to build.'),
  status: clusterStatusSchema.describe('How far it has come.'),
  columns: [
    clusterColumn,
    ...READY_COLUMNS,
    messageColumn,
    wide(column('Resource Group', '.spec.resourceGroup')),
    wide(column('SubscriptionID', '.spec.subscriptionID')),
    wide(column('Location', '.spec.location')),
    wide(column('Endpoint', '.spec.controlPlaneEndpoint.host')),
    AGE_COLUMN,
  ],
});
export type AzureCluster = ObjectOf<typeof AzureCluster>;

export const AzureClusterTemplate = defineResource({
  ...common,
  kind: 'AzureClusterTemplate',
  plural: 'azureclustertemplates',
  description: 'What a ClusterClass copies to give each Cluster its own AzureCluster.',
  spec: z
    .object({
      template: z
        .object({ metadata: templateMetadataSchema.optional(), spec: clusterTemplateSchema.describe('Its spec.') })
        .describe('What each AzureCluster is copied from.'),
    })
    .describe('The template. Its spec cannot be changed.'),
});
export type AzureClusterTemplate = ObjectOf<typeof AzureClusterTemplate>;

export const AzureMachine = defineResource({
  ...common,
  kind: 'AzureMachine',
  plural: 'azuremachines',
  description: 'The virtual machine of one Machine, with its disks and network interfaces.',
  spec: machineSchema.describe('What to build.'),
  status: machineStatusSchema.describe('How far it has come.'),
  columns: [
    wide(clusterColumn),
    conditionColumn('Ready', 'Ready', 'status'),
    column('Severity', '.status.conditions[?(@.type=="Ready")].severity'),
    conditionColumn('Reason', 'Ready', 'reason'),
    messageColumn,
    column('State', '.status.vmState'),
    wide(column('Machine', '.metadata.ownerReferences[?(@.kind=="Machine")].name')),
    wide(column('VM ID', '.spec.providerID')),
    wide(column('VM Size', '.spec.vmSize')),
    AGE_COLUMN,
  ],
});
export type AzureMachine = ObjectOf<typeof AzureMachine>;

export const AzureMachineTemplate = defineResource({
  ...common,
  kind: 'AzureMachineTemplate',
  plural: 'azuremachinetemplates',
  description: 'What Cluster API copies to give each Machine of a set its own AzureMachine.',
  spec: z
    .object({
      template: z
        .object({ metadata: templateMetadataSchema.optional(), spec: machineSchema.describe('Its spec.') })
        .describe('What each AzureMachine is copied from.'),
    })
    .describe('The template. Its spec cannot be changed.'),
  status: machineTemplateStatusSchema.describe('What a machine from this template offers.'),
});
export type AzureMachineTemplate = ObjectOf<typeof AzureMachineTemplate>;

export const AzureClusterIdentity = defineResource({
  ...common,
  labels: { ...common.labels, 'clusterctl.cluster.x-k8s.io/move-hierarchy': '' },
  kind: 'AzureClusterIdentity',
  plural: 'azureclusteridentities',
  description: 'Credentials for Azure, and the namespaces whose clusters may use them.',
  spec: identitySchema.describe('Who to sign in as.'),
  status: z.object({ conditions: legacyConditionsSchema.optional() }).describe('Not written.'),
  columns: [column('Type', '.spec.type'), AGE_COLUMN],
});
export type AzureClusterIdentity = ObjectOf<typeof AzureClusterIdentity>;
