import * as z from 'zod';

const link = z.object({ data: z.object({ id: z.string(), type: z.string() }).nullish() }).nullish();

export const workspaceSchema = z
  .object({
    id: z.string(),
    attributes: z.object({
      locked: z.boolean().nullish(),
      'execution-mode': z.string().nullish(),
      'working-directory': z.string().nullish(),
      'allow-destroy-plan': z.boolean().nullish(),
      'resource-count': z.number().nullish(),
      'vcs-repo': z.object({ identifier: z.string().nullish() }).nullish(),
    }),
    relationships: z.object({ 'current-run': link, 'current-state-version': link, 'locked-by': link }),
  })
  .transform(({ id, attributes, relationships }) => ({
    id,
    locked: attributes.locked ?? false,
    lockedBy: relationships['locked-by']?.data ?? undefined,
    runsLocally: attributes['execution-mode'] === 'local',
    workingDirectory: attributes['working-directory'] ?? '',
    allowsDestroy: attributes['allow-destroy-plan'] ?? true,
    isEmpty: attributes['resource-count'] === 0,
    repository: attributes['vcs-repo'] ? (attributes['vcs-repo'].identifier ?? 'a repository') : undefined,
    currentRunId: relationships['current-run']?.data?.id,
    stateVersionId: relationships['current-state-version']?.data?.id,
    /** The service says so outright. A relationship that is left out may only be hidden from this token. */
    hasNoState: relationships['current-state-version']?.data === null,
  }));
export type Workspace = z.output<typeof workspaceSchema>;

export const variableSchema = z
  .object({
    id: z.string(),
    attributes: z.object({
      key: z.string(),
      category: z.string(),
      description: z.string().nullish(),
      'version-id': z.string().nullish(),
    }),
  })
  .transform(({ id, attributes: { key, category, description, 'version-id': version } }) => ({
    id,
    key,
    category,
    description: description ?? '',
    version: version ?? id,
  }));
export type WorkspaceVariable = z.output<typeof variableSchema>;

export const configurationSchema = z
  .object({
    id: z.string(),
    attributes: z.object({
      status: z.string(),
      'upload-url': z.string().nullish(),
      'error-message': z.string().nullish(),
    }),
  })
  .transform(({ id, attributes }) => ({
    id,
    status: attributes.status,
    uploadUrl: attributes['upload-url'] ?? undefined,
    error: attributes['error-message'] ?? undefined,
  }));
export type Configuration = z.output<typeof configurationSchema>;

export const runSchema = z
  .object({
    id: z.string(),
    attributes: z.object({
      status: z.string(),
      message: z.string().nullish(),
      'created-at': z.string(),
      'is-destroy': z.boolean().nullish(),
      'refresh-only': z.boolean().nullish(),
      'plan-only': z.boolean().nullish(),
      'target-addrs': z.array(z.string()).nullish(),
      permissions: z.object({ 'can-apply': z.boolean().nullish() }).nullish(),
      actions: z.object({ 'is-confirmable': z.boolean().nullish(), 'is-discardable': z.boolean().nullish() }).nullish(),
    }),
    relationships: z.object({ workspace: link, 'configuration-version': link, plan: link, apply: link }),
  })
  .transform(({ id, attributes, relationships }) => ({
    id,
    status: attributes.status,
    message: attributes.message ?? '',
    createdAt: Date.parse(attributes['created-at']),
    isDestroy: attributes['is-destroy'] ?? false,
    /** It does less than make the whole configuration real. */
    isPartial: Boolean(attributes['refresh-only'] || attributes['plan-only'] || attributes['target-addrs']?.length),
    isReadOnly: Boolean(attributes['refresh-only'] || attributes['plan-only']),
    mayApply: attributes.permissions?.['can-apply'] ?? true,
    isConfirmable: attributes.actions?.['is-confirmable'] ?? false,
    isDiscardable: attributes.actions?.['is-discardable'] ?? false,
    workspaceId: relationships.workspace?.data?.id,
    configurationId: relationships['configuration-version']?.data?.id,
    planId: relationships.plan?.data?.id,
    applyId: relationships.apply?.data?.id,
  }));
export type TfeRun = z.output<typeof runSchema>;

export const phaseSchema = z
  .object({ attributes: z.object({ status: z.string(), 'log-read-url': z.string().nullish() }) })
  .transform(({ attributes }) => ({ status: attributes.status, logUrl: attributes['log-read-url'] }));

const count = z.number().nullish();

/** A replacement counts as one to add and one to destroy. */
export const planCountsSchema = z
  .object({
    attributes: z.object({ 'resource-additions': count, 'resource-changes': count, 'resource-destructions': count }),
  })
  .transform(({ attributes }) => ({
    add: attributes['resource-additions'] ?? undefined,
    change: attributes['resource-changes'] ?? undefined,
    destroy: attributes['resource-destructions'] ?? undefined,
  }));

const resourceChangeSchema = z.object({ address: z.string(), change: z.object({ actions: z.array(z.string()) }) });

/** From a plan as JSON, the addresses that it destroys or replaces. */
export const destroyedSchema = z
  .object({ format_version: z.string(), resource_changes: z.array(resourceChangeSchema).default([]) })
  .transform(({ resource_changes: changes }) =>
    changes.filter(({ change }) => change.actions.includes('delete')).map(({ address }) => address),
  );

export const stateVersionSchema = z
  .object({
    id: z.string(),
    attributes: z.object({ 'resources-processed': z.boolean().nullish() }),
    relationships: z.object({ run: link }).nullish(),
  })
  .transform(({ id, attributes, relationships }) => ({
    id,
    isProcessed: attributes['resources-processed'] ?? false,
    /** Absent from a state that was pushed by hand. */
    runId: relationships?.run?.data?.id,
  }));
export type StateVersion = z.output<typeof stateVersionSchema>;

export const outputSchema = z
  .object({
    id: z.string(),
    attributes: z.object({ name: z.string(), sensitive: z.boolean().nullish(), value: z.unknown().optional() }),
  })
  .transform(({ id, attributes }) => ({ id, ...attributes }));
