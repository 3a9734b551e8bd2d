import path from 'node:path';
import { run, type ControllerProcess, type LaunchOptions, type Sandbox } from '@pentad/sandbox';
import { ConfigMap, encodeSecretData, Secret } from '@pentad/shared-runtime';
import { isJsonObject, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { PLANNER_COMMAND } from '../src/planner/provider.ts';
import { provider } from '../src/provider.ts';

const CHART = path.join(import.meta.dirname, '../../../charts', provider.name);

export interface PlannerSetup {
  namespace: string;
  /** The one object to plan. By default all in the namespace. */
  name?: string;
  /** The host in the sources' URLs, and how to reach its API. */
  host: { host: string; type: string; apiUrl: string };
  token: string;
}

/** Gives the controller's account the rights that the chart gives it for the planner, in one namespace, and the settings. */
export async function setUpPlanner(sandbox: Sandbox, { namespace, name, host, token }: PlannerSetup): Promise<void> {
  const only = ['--set=branchPlanner.enabled=true', '--show-only=templates/branch-planner.yaml'];
  const { prefix, namespace: home } = provider.install;
  const { stdout } = await run('helm', ['template', prefix, CHART, `--namespace=${home}`, ...only]);
  const rights = parseYamlDocuments(stdout.replaceAll('kind: ClusterRole', 'kind: Role'), 'the chart').filter(
    isJsonObject,
  );
  await sandbox.apply(
    rights.filter((object) => object.kind !== 'Deployment'),
    { namespace },
  );
  await sandbox.client.apply(Secret, {
    metadata: { namespace, name: 'branch-planner-token' },
    data: encodeSecretData({ token }),
  });
  const data = { resources: JSON.stringify([{ namespace, name }]), hosts: JSON.stringify([host]) };
  await sandbox.client.apply(ConfigMap, { metadata: { namespace, name: 'branch-planner' }, data });
}

export function launchPlanner(
  sandbox: Sandbox,
  namespace: string,
  options: LaunchOptions = {},
): Promise<ControllerProcess> {
  return sandbox.launch(provider.name, plannerOptions(namespace, options));
}

export function plannerOptions(namespace: string, options: LaunchOptions = {}): LaunchOptions {
  return {
    ...options,
    namespace,
    command: PLANNER_COMMAND,
    args: ['--polling-interval=500ms', ...(options.args ?? [])],
    env: { RUNTIME_NAMESPACE: namespace },
  };
}
