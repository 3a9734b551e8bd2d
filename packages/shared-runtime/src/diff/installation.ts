import * as z from 'zod';
import { CustomResourceDefinition } from '../api/builtin.ts';
import { defineKind, resourceName } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { SetupError } from '../base/errors.ts';
import { valueAt } from '../base/json.ts';
import { isForbidden } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import type { Environment } from '../http/proxy.ts';
import type { Provider } from '../provider/provider.ts';

const Deployment = defineKind({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' });
const ClusterRoleBinding = defineKind<KubeObject & { subjects?: { kind: string; name: string; namespace?: string }[] }>(
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    plural: 'clusterrolebindings',
    namespaced: false,
  },
);
const VERSION_LABEL = 'app.kubernetes.io/version';

const containersSchema = z.array(
  z.object({
    args: z.array(z.string()).default([]),
    env: z.array(z.object({ name: z.string(), value: z.string().optional() })).default([]),
  }),
);

export interface Installed {
  args: string[];
  env: Environment;
  /** Why its settings are not known, if the cluster may have any. */
  doubt?: string;
}

/** The settings of the provider's running Deployment, or of the original that it replaces. Of `env`, only these names. */
export async function readInstallation(
  client: Client,
  provider: Provider,
  names: readonly string[],
): Promise<Installed> {
  const fields = { 'metadata.name': provider.install.deployment };
  const found = await client.list(Deployment, { fields }).catch(unlessForbidden);
  if (!found) return { args: [], env: {}, doubt: 'You may not list Deployments' };
  const deployment = await chooseDeployment(client, provider, found);
  const [container] =
    containersSchema.safeParse(valueAt(deployment, ['spec', 'template', 'spec', 'containers'])).data ?? [];
  if (!deployment || !container) {
    const { deployment: name, namespace, serviceAccount } = provider.install;
    const place = `in ${namespace}, or where you can see a ClusterRoleBinding of the account ${serviceAccount}`;
    return { args: [], env: {}, doubt: `There is no Deployment ${name} ${place}` };
  }
  const { namespace } = deployment.metadata;
  const env = container.env.filter(({ name }) => names.includes(name)).map(({ name, value }) => [name, value] as const);
  return { args: container.args, env: { ...Object.fromEntries(env), POD_NAMESPACE: namespace } };
}

/** Any tenant can make a Deployment of that name, and its settings would decide where the command sends credentials. */
async function chooseDeployment(
  client: Client,
  { install }: Provider,
  found: readonly KubeObject[],
): Promise<KubeObject | undefined> {
  const usual = found.find(({ metadata }) => metadata.namespace === install.namespace);
  if (usual || found.length === 0) return usual;
  const bindings = (await client.list(ClusterRoleBinding).catch(unlessForbidden)) ?? [];
  const namespaces = bindings
    .flatMap(({ subjects = [] }) => subjects)
    .filter(({ kind, name }) => kind === 'ServiceAccount' && name === install.serviceAccount)
    .map(({ namespace }) => namespace);
  return found.find(({ metadata }) => namespaces.includes(metadata.namespace));
}

/** Another version's code would announce other changes. */
export async function requireInstalledVersion(
  client: Client,
  { name, version, resources: [resource] }: Provider,
): Promise<void> {
  const crd =
    resource && (await client.find(CustomResourceDefinition, { name: resourceName(resource) }).catch(unlessForbidden));
  const installed = crd?.metadata.labels?.[VERSION_LABEL];
  if (installed === undefined || installed === `v${version}`) return;
  throw new SetupError(
    `the cluster runs ${name} ${installed}, and this command is v${version}: install the same version`,
  );
}

function unlessForbidden(error: unknown): undefined {
  if (!isForbidden(error)) throw error;
}
