import {
  AGE_COLUMN,
  CLUSTER_COLUMN,
  defineResource,
  embedded,
  READY_COLUMNS,
  templateMetadataSchema,
  type ObjectOf,
  type Resource,
  type ResourceOptions,
  type CustomObject,
} from '@pentad/shared-runtime';
import type { JsonObject } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { controlPlaneProgress, endpointField } from './aks-spec.ts';
import { count, optional, progressFields, required, text, texts } from './fields.ts';
import { COMMON } from './resources.ts';

const resources = optional(
  z.array(embedded<JsonObject>()),
  "Azure Service Operator's objects, which are kept applied in this namespace.",
);
const version = text('The version of Kubernetes.');
const { ready, initialization, conditions } = progressFields;

const resourceStatus = z.object({
  ready: z.boolean().describe('Whether the operator says that it is ready.'),
  resource: z
    .object({
      group: required('Its API group.'),
      version: required('Its version.'),
      kind: required('Its kind.'),
      name: required('Its name.'),
    })
    .describe('Which object it is.'),
});
export type ResourceStatus = z.output<typeof resourceStatus>;
const statuses = optional(z.array(resourceStatus), 'How each of its objects is doing.');

/** The two versions have one schema. */
function define<Spec extends z.ZodType, Status extends z.ZodType = z.ZodNever>(
  options: Pick<ResourceOptions<Spec, Status>, 'kind' | 'description' | 'spec' | 'status'>,
): Resource<CustomObject<Spec, Status>> {
  const { kind, spec, status } = options;
  const columns = status && [CLUSTER_COLUMN, ...READY_COLUMNS, AGE_COLUMN];
  const older = {
    version: 'v1alpha1',
    spec,
    status,
    columns,
    deprecationWarning: `Write ${kind} as v1beta1, which has the same fields`,
  };
  return defineResource({ ...COMMON, ...options, plural: `${kind.toLowerCase()}s`, columns, olderVersions: [older] });
}

function defineTemplate(kind: string, spec: z.ZodObject): Resource {
  const template = z.object({ metadata: templateMetadataSchema.optional(), spec: optional(spec, 'Its spec.') });
  return define({
    kind: `${kind}Template`,
    description: `What a ClusterClass copies to make each ${kind}.`,
    spec: z.object({ template: template.describe(`What each ${kind} is copied from.`) }).describe('The template.'),
  });
}

export const AzureASOManagedCluster = define({
  kind: 'AzureASOManagedCluster',
  description: "An AKS Cluster's infrastructure, as objects of Azure Service Operator.",
  spec: optional(z.object({ resources, controlPlaneEndpoint: endpointField }), 'What to apply.'),
  status: z.object({ ready, initialization, conditions, resources: statuses }).describe('How far it has come.'),
});
export type AzureASOManagedCluster = ObjectOf<typeof AzureASOManagedCluster>;

export const AzureASOManagedControlPlane = define({
  kind: 'AzureASOManagedControlPlane',
  description: 'An AKS cluster, as objects of Azure Service Operator. One of them is its ManagedCluster.',
  spec: z.object({ resources, version }).describe('What to apply.'),
  status: z
    .object({ ...controlPlaneProgress, controlPlaneEndpoint: endpointField, resources: statuses })
    .describe('How far it has come.'),
});
export type AzureASOManagedControlPlane = ObjectOf<typeof AzureASOManagedControlPlane>;

export const AzureASOManagedMachinePool = define({
  kind: 'AzureASOManagedMachinePool',
  description: 'An AKS agent pool, as objects of Azure Service Operator. One of them is its ManagedClustersAgentPool.',
  spec: z.object({ resources, providerIDList: texts('The IDs of its VMs, filled in.') }).describe('What to apply.'),
  status: z
    .object({ ready, initialization, conditions, replicas: count('How many Nodes it has.'), resources: statuses })
    .describe('How far it has come.'),
});
export type AzureASOManagedMachinePool = ObjectOf<typeof AzureASOManagedMachinePool>;

export const EMBEDDING_KINDS: Resource[] = [
  AzureASOManagedCluster,
  AzureASOManagedControlPlane,
  AzureASOManagedMachinePool,
];

export const EMBEDDING_TEMPLATES = [
  defineTemplate(AzureASOManagedCluster.kind, z.object({ resources })),
  defineTemplate(AzureASOManagedControlPlane.kind, z.object({ resources, version })),
  defineTemplate(AzureASOManagedMachinePool.kind, z.object({ resources, version: text('Not used.') })),
];
