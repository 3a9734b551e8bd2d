import {
  AGE_COLUMN,
  conditionsSchema,
  dateTime,
  defineResource,
  int32,
  int64,
  READY_COLUMNS,
  templateSchema,
  textColumn,
  type ObjectOf,
  type Resource,
} from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import * as z from 'zod';
import { GROUP } from './names.ts';
import { WORKSPACE_RULE, workspaceSpec, workspaceStatus } from './workspace.ts';

const common = {
  group: GROUP,
  version: 'v1alpha1',
  categories: ['cluster-api'],
  labels: contractLabels({ v1beta1: 'v1alpha1', v1beta2: 'v1alpha1' }),
};

const WORKSPACE_COLUMNS = [
  textColumn('Organization', '.spec.organization'),
  textColumn('Workspace', '.spec.workspace'),
  textColumn('Module', '.spec.module.source'),
  textColumn('Module Version', '.spec.module.version'),
  textColumn('Run Status', '.status.terraform.runStatus'),
  ...READY_COLUMNS,
  AGE_COLUMN,
];

const once = (what: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(`True from the first time that ${what}. Later trouble shows in the conditions.`);
const initialization = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodOptional<z.ZodObject<Shape>> =>
  z.object(shape).optional().describe('What Cluster API waits for.');

const controlPlaneEndpoint = z
  .object({ host: z.string().describe('A name or an IP address.'), port: int32().describe('The TCP port.') })
  .optional();

const BUILT = 'the cluster was built';

export const TFCManagedControlPlane = defineResource({
  ...common,
  kind: 'TFCManagedControlPlane',
  plural: 'tfcmanagedcontrolplanes',
  description: 'A managed Kubernetes cluster that a Terraform module builds in HCP Terraform.',
  spec: workspaceSpec
    .extend({
      version: z.string().describe('The Kubernetes version, passed to the module as typed.'),
      controlPlaneEndpoint: controlPlaneEndpoint.describe("Written by the controller, from the module's outputs."),
    })
    .describe('The module and where to run it.'),
  status: workspaceStatus
    .extend({
      ready: once(BUILT).meta({ default: false, description: once(BUILT).description }),
      initialized: once(BUILT),
      initialization: initialization({ controlPlaneInitialized: once(BUILT), provisioned: once(BUILT) }),
      externalManagedControlPlane: z.boolean().optional().describe('Always true: there are no control plane Machines.'),
      version: z.string().optional().describe('The Kubernetes version that was last applied, in full.'),
      certificateExpiresAt: dateTime()
        .optional()
        .describe("When the kubeconfig's client certificate expires, if it has one."),
      versions: z
        .array(z.object({ version: z.string().describe('The same as status.version.') }))
        .optional()
        .describe('The versions that the control plane runs.'),
    })
    .describe('What has been built.'),
  columns: [textColumn('Version', '.spec.version'), ...WORKSPACE_COLUMNS],
  rules: [WORKSPACE_RULE],
});
export type TFCManagedControlPlane = ObjectOf<typeof TFCManagedControlPlane>;

export const TFCManagedMachinePool = defineResource({
  ...common,
  kind: 'TFCManagedMachinePool',
  plural: 'tfcmanagedmachinepools',
  description: 'A managed node pool that a Terraform module builds in HCP Terraform.',
  spec: workspaceSpec
    .extend({
      providerIDList: z.array(z.string()).optional().describe("Written by the controller, from the module's outputs."),
    })
    .describe('The module and where to run it.'),
  status: workspaceStatus
    .extend({
      ready: once('the pool was built'),
      initialization: initialization({ provisioned: once('the pool was built') }),
      replicas: int32().optional().describe('The length of spec.providerIDList.'),
      providerIDListHash: z.string().optional().describe('The digest of that list, so that an edit to it is undone.'),
    })
    .describe('What has been built.'),
  columns: WORKSPACE_COLUMNS,
  rules: [WORKSPACE_RULE],
});
export type TFCManagedMachinePool = ObjectOf<typeof TFCManagedMachinePool>;

export const TFCManagedCluster = defineResource({
  ...common,
  kind: 'TFCManagedCluster',
  plural: 'tfcmanagedclusters',
  description: 'The infrastructure that a ClusterClass must name. It builds nothing: the control plane does.',
  spec: z.object({}).optional().describe('Always empty.'),
  status: z
    .object({
      conditions: conditionsSchema.optional(),
      observedGeneration: int64().optional().describe('The generation that was last reconciled.'),
      ready: once('it was seen'),
      initialization: initialization({ provisioned: once('it was seen') }),
    })
    .describe('What Cluster API reads.'),
  columns: [...READY_COLUMNS, AGE_COLUMN],
});
export type TFCManagedCluster = ObjectOf<typeof TFCManagedCluster>;

function templateFor({ kind }: Resource, spec: z.ZodType): Resource {
  return defineResource({
    ...common,
    kind: `${kind}Template`,
    plural: `${kind.toLowerCase()}templates`,
    description: `What a ClusterClass copies to give each Cluster its own ${kind}.`,
    spec: templateSchema(kind, spec.describe(`The ${kind}'s spec.`)).describe('The template.'),
  });
}

// A ClusterClass patch gives each Cluster a workspace of its own.
const templateSpec = workspaceSpec.partial({ workspace: true });

export const RESOURCES: Resource[] = [
  TFCManagedControlPlane,
  TFCManagedMachinePool,
  TFCManagedCluster,
  templateFor(TFCManagedControlPlane, templateSpec),
  templateFor(TFCManagedMachinePool, templateSpec),
  templateFor(TFCManagedCluster, z.object({}).optional()),
];
