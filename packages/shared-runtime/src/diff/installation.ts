import * as z from 'zod';
import { CustomResourceDefinition } from '../api/builtin.ts';
import { defineKind, resourceName } from '../api/kind.ts';
import { SetupError } from '../base/errors.ts';
import { valueAt } from '../base/json.ts';
import { isForbidden } from '../client/api-error.ts';
import type { Client } from '../client/client.ts';
import type { Environment } from '../http/proxy.ts';
import type { Provider } from '../provider/provider.ts';

const Deployment = defineKind({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' });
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
  const [deployment] = found;
  const [container] =
    containersSchema.safeParse(valueAt(deployment, ['spec', 'template', 'spec', 'containers'])).data ?? [];
  if (!deployment || !container)
    return { args: [], env: {}, doubt: `There is no Deployment ${provider.install.deployment}` };
  const { namespace } = deployment.metadata;
  const env = container.env.filter(({ name }) => names.includes(name)).map(({ name, value }) => [name, value] as const);
  return { args: container.args, env: { ...Object.fromEntries(env), POD_NAMESPACE: namespace } };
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
