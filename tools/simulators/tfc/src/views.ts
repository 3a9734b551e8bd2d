import type { Call } from './http.ts';
import {
  isCancelable,
  isDiscardable,
  type Configuration,
  type Output,
  type Run,
  type StateVersion,
  type Variable,
  type Workspace,
} from './model.ts';

const link = (type: string, target: { id: string } | undefined): object => ({
  data: target ? { type, id: target.id } : null,
});

const blob = ({ service }: Call, ticket: string): string => `${service.blobAddress}/v1/object/${ticket}`;

export function workspaceView(workspace: Workspace, { caller }: Call): object {
  const { id, lockedBy, states } = workspace;
  const [mayPlan, mayApply] = [caller !== 'organization', caller === 'user'];
  return {
    type: 'workspaces',
    id,
    attributes: {
      name: workspace.name,
      locked: lockedBy !== undefined,
      'auto-apply': workspace.autoApply,
      'allow-destroy-plan': workspace.allowDestroyPlan,
      'execution-mode': workspace.executionMode,
      operations: workspace.executionMode !== 'local',
      'working-directory': workspace.workingDirectory,
      'terraform-version': 'latest',
      'structured-run-output-enabled': false,
      'vcs-repo': workspace.repository ? { identifier: workspace.repository } : null,
      'resource-count': states.findLast(({ processed }) => processed)?.resourceCount ?? 0,
      permissions: {
        'can-queue-run': mayPlan,
        'can-queue-apply': mayApply,
        'can-queue-destroy': mayApply,
        'can-update': true,
      },
    },
    relationships: {
      organization: link('organizations', { id: workspace.organization }),
      'current-run': link('runs', workspace.currentRun),
      'current-state-version': link('state-versions', states.at(-1)),
      'current-configuration-version': link('configuration-versions', workspace.currentRun?.configuration),
      ...(lockedBy && { 'locked-by': link(lockedBy.type, lockedBy) }),
    },
  };
}

export function variableView({ id, versionId, value, ...attributes }: Variable): object {
  return {
    type: 'vars',
    id,
    attributes: { ...attributes, value: attributes.sensitive ? null : value, 'version-id': versionId },
  };
}

/** The upload URL is given once, in the reply to the call that made it. */
export function configurationView(configuration: Configuration, creation?: Call): object {
  const { id, status, speculative, autoQueueRuns, errorMessage = null, ticket } = configuration;
  const upload = creation && { 'upload-url': blob(creation, ticket) };
  return {
    type: 'configuration-versions',
    id,
    attributes: { status, speculative, 'auto-queue-runs': autoQueueRuns, 'error-message': errorMessage, ...upload },
  };
}

export function runView(run: Run, { caller }: Call): object {
  const mayApply = caller === 'user';
  return {
    type: 'runs',
    id: run.id,
    attributes: {
      status: run.status,
      'status-timestamps': run.timestamps,
      message: run.message,
      'created-at': run.createdAt,
      'auto-apply': run.autoApply,
      'is-destroy': run.isDestroy,
      'refresh-only': run.refreshOnly,
      'plan-only': run.planOnly,
      'has-changes': run.hasChanges,
      actions: {
        'is-confirmable': run.gate?.awaits === 'confirmation',
        'is-discardable': isDiscardable(run),
        'is-cancelable': isCancelable(run),
        'is-force-cancelable': false,
      },
      permissions: {
        'can-apply': mayApply,
        'can-cancel': mayApply,
        'can-discard': mayApply,
        'can-force-cancel': mayApply,
        'can-force-execute': mayApply,
      },
    },
    relationships: {
      workspace: link('workspaces', run.workspace),
      'configuration-version': link('configuration-versions', run.configuration),
      plan: link('plans', run.plan),
      apply: link('applies', run.apply),
    },
  };
}

export function planView({ plan: { id, status, ticket, log }, destructions }: Run, call: Call): object {
  const attributes = {
    status,
    'log-read-url': blob(call, ticket),
    'resource-additions': Number(/(\d+) to add,/.exec(log)?.[1] ?? 0),
    'resource-changes': Number(/(\d+) to change,/.exec(log)?.[1] ?? 0),
    'resource-destructions': destructions,
  };
  return { type: 'plans', id, attributes };
}

export function applyView({ apply: { id, status, ticket } }: Run, call: Call): object {
  return { type: 'applies', id, attributes: { status, 'log-read-url': blob(call, ticket) } };
}

export function stateView({ id, serial, processed, ticket, run }: StateVersion, call: Call): object {
  return {
    type: 'state-versions',
    id,
    attributes: { serial, 'resources-processed': processed, 'hosted-state-download-url': blob(call, ticket) },
    relationships: { run: link('runs', run) },
  };
}

export function outputView({ id, name, sensitive, type, value }: Output, { reveal }: { reveal: boolean }): object {
  const simple = typeof type === 'string' ? type : Array.isArray(value) ? 'array' : 'object';
  return {
    type: 'state-version-outputs',
    id,
    attributes: { name, sensitive, type: simple, 'detailed-type': type, value: sensitive && !reveal ? null : value },
  };
}
