import {
  anyJson,
  autoApproveSchema,
  conditionsSchema,
  dateTime,
  int32,
  int64,
  type KubeObject,
} from '@pentad/shared-runtime';
import * as z from 'zod';
import { APPROVE_ANNOTATION } from './names.ts';

const secretKeyRef = z
  .object({
    name: z.string().optional().describe('A Secret in the same namespace.'),
    key: z.string().describe('The key in that Secret.'),
    optional: z.boolean().optional().describe('Has no effect: nothing runs without the value.'),
  })
  .meta({ 'x-kubernetes-map-type': 'atomic' });

const variable = z.object({
  name: z.string().describe("The module's argument. With no value here, the workspace's variable of this name."),
  value: anyJson().optional().describe('Any JSON value. Strings are passed as typed, never evaluated.'),
  valueFrom: z
    .object({ secretKeyRef: secretKeyRef.describe('Where the text is.') })
    .optional()
    .describe('Text from a Secret, which is kept in the workspace as a sensitive variable.'),
});

/** The fields that both kinds have. */
export const workspaceSpec = z.object({
  organization: z.string().describe('The name of the organization. It cannot be changed once a run exists.'),
  workspace: z.string().describe('The name of an existing workspace, for this object alone. Fixed once a run exists.'),
  token: z
    .object({ secretKeyRef: secretKeyRef.describe('Where the token is.') })
    .describe('A user or team API token. An organization token cannot start runs.'),
  module: z
    .object({
      source: z.string().describe('The address of the module, as Terraform takes it.'),
      version: z.string().optional().describe('A version constraint. Only for a module from a registry.'),
    })
    .describe('The Terraform module to run.'),
  variables: z.array(variable).optional().describe('Further arguments for the module.'),
  autoApply: z.boolean().describe('With false, each change and the destroy wait for a person to approve the plan.'),
  autoApprove: autoApproveSchema.optional(),
  deletionPolicy: z
    .enum(['Destroy', 'Retain'])
    .optional()
    .describe('What deleting this object does to what the module built. Destroy by default.'),
  refreshInterval: z
    .string()
    .optional()
    .describe('How long after the last run a refresh-only run reads the outputs again, such as 30m.'),
});

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

const runRecord = z
  .object({
    workspaceID: text('The workspace that the other fields are about.'),
    mark: text("The object's mark, once the workspace's runs have shown that the workspace is its own."),
    checkedRunID: text("The workspace's current run at that time. A later one is checked again."),
    configurationVersionID: text('The root module that was last uploaded.'),
    configurationHash: text('The digest of that root module.'),
    configurationUploadedAt: dateTime().optional().describe('When it was uploaded.'),
    runID: text('The latest run.'),
    previousRunID: text('The run before it.'),
    runStatus: text("The latest run's status, in the service's words."),
    runStartedAt: dateTime().optional().describe('When it was asked for.'),
    awaitingApprovalSince: dateTime().optional().describe('When it was first seen to wait for a person.'),
    plan: z
      .object({
        add: int32().optional().describe('Resources to add.'),
        change: int32().optional().describe('Resources to change.'),
        destroy: int32().optional().describe('Resources to destroy or replace.'),
        destroyed: z.array(z.string()).optional().describe('The first 20 of those, if the token may read them.'),
      })
      .optional()
      .describe('What its plan does, once that has waited for approval.'),
    runFinishedAt: dateTime().optional().describe('When it was seen to have ended.'),
    runError: text('What its log says went wrong.'),
    operation: z.enum(['Reconcile', 'Refresh', 'Destroy']).optional().describe('What it is for.'),
    inputsHash: text('The digest of the module, arguments and variables that it was started for.'),
    kubernetesVersion: text('The Kubernetes version that it was started for.'),
    source: z
      .object({ uid: text('Its UID.'), generation: int64().optional().describe('Its generation.') })
      .optional()
      .describe('The MachinePool that it was started for. An older one shows that etcd has gone back.'),
    attempt: int32().optional().describe("Counts this object's runs. A run's message names its number."),
    failures: int32().optional().describe('How many runs before it failed in a row.'),
    needsApproval: z
      .boolean()
      .optional()
      .describe('Runs wait for a person, since the spec may be older than what the workspace holds.'),
    refusedPlan: text('What the plan would have destroyed, if it was discarded because the object is protected.'),
    destroyed: z.boolean().optional().describe('A later run of this object has destroyed what the status showed.'),
    publishedRunID: text('The last run whose outputs were published.'),
    appliedConfigurationVersionID: text('The root module of that run.'),
    stateVersionID: text('The state that the published outputs are from.'),
  })
  .describe('Progress in HCP Terraform.');

export const workspaceStatus = z.object({
  conditions: conditionsSchema.optional(),
  observedGeneration: int64().optional().describe('The generation that was last reconciled without an error.'),
  terraform: runRecord.optional(),
});

export type Variable = z.output<typeof variable>;
export type WorkspaceSpec = z.output<typeof workspaceSpec>;
export type RunRecord = z.output<typeof runRecord>;
export type Operation = NonNullable<RunRecord['operation']>;

/** An object of either kind. */
export interface Managed extends KubeObject {
  spec: WorkspaceSpec & { controlPlaneEndpoint?: { host: string }; providerIDList?: string[] };
  status?: z.output<typeof workspaceStatus>;
}

const hasRun = ['runID', 'attempt'].map((field) => `has(oldSelf.status.terraform.${field})`).join(' || ');
const isUnchanged = ['organization', 'workspace'].map((field) => `self.spec.${field} == oldSelf.spec.${field}`);

export const WORKSPACE_RULE = {
  rule: `!(has(oldSelf.status) && has(oldSelf.status.terraform) && (${hasRun})) || ${isUnchanged.join(' && ')}`,
  message: 'organization and workspace cannot be changed once a run exists: the state is in that workspace',
};

export function approvedRunOf({ metadata }: Managed): string | undefined {
  return metadata.annotations?.[APPROVE_ANNOTATION];
}

/** The service ignores case in names. */
export function workspaceKey({ spec }: Managed): string {
  return `${spec.organization}/${spec.workspace}`.toLowerCase();
}
