import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { withDefaults } from '@pentad/release/variables';
import type { Provider } from '@pentad/shared-runtime';
import {
  accountOf,
  admissionOf,
  ALLOCATOR_ENV,
  crdsOf,
  policiesOf,
  type WebhookEndpoint,
} from '@pentad/shared-runtime/manifests';
import { buildPackage } from '@pentad/toolchain/bundle';
import { loadProvider, providerDirectory } from '@pentad/toolchain/providers';
import { writeAtomically } from '@pentad/toolchain/workspace';
import type { ClusterAdmin } from '../cluster/cluster.ts';
import { run } from '../process/child.ts';
import { freePort, LOOPBACK } from '../process/ports.ts';
import { CODE_CACHE, QUICK_NODE } from '../process/quick-node.ts';
import type { InstalledProvider } from './installed.ts';
import { loadSetup, type ProviderSetup } from './setup.ts';

export interface BuiltProvider {
  provider: Provider;
  setup: ProviderSetup;
  bundles: string[];
}

export async function buildProvider(name: string): Promise<BuiltProvider> {
  const [provider, setup, bundles] = await Promise.all([
    loadProvider(name),
    loadSetup(name),
    buildPackage(providerDirectory(name)),
  ]);
  return { provider, setup, bundles };
}

/** Installs all but the running program: CRDs, account, roles and webhook registrations. */
export async function installProvider(cluster: ClusterAdmin, built: BuiltProvider): Promise<InstalledProvider> {
  const { provider, setup, bundles } = built;
  const { namespace, serviceAccount, args = [] } = provider.install;
  const dist = await copyOf(bundles, cluster);
  const webhookPort = await freePort();
  const caBundle = Buffer.from(cluster.access.tls.ca).toString('base64');
  const endpoint: WebhookEndpoint = {
    clientConfig: (route) => ({ url: `https://${LOOPBACK}:${webhookPort}${route}`, caBundle }),
  };
  await cluster.apply([...accountOf(provider), ...admissionOf(provider, endpoint), ...policiesOf(provider)]);
  await cluster.installCrds([...crdsOf(provider, endpoint), ...((await setup.crds?.()) ?? [])]);
  return {
    name: provider.name,
    namespace,
    user: `system:serviceaccount:${namespace}:${serviceAccount}`,
    token: await cluster.serviceAccountToken({ namespace, name: serviceAccount }),
    dist,
    webhookPort: provider.servesWebhooks ? webhookPort : undefined,
    args: [...withDefaults(args), ...(setup.args ?? [])],
    env: { ...(CODE_CACHE === undefined && ALLOCATOR_ENV), ...setup.env },
  };
}

/** Node finds compiled code by its file's path, so the sandboxes of one jest run share a copy. */
async function copyOf(bundles: string[], cluster: ClusterAdmin): Promise<string> {
  const contents = await Promise.all(bundles.map((file) => readFile(file)));
  const dist =
    CODE_CACHE === undefined ? cluster.directory() : path.join(CODE_CACHE, hash('sha1', Buffer.concat(contents)));
  const isNew = !existsSync(dist);
  for (const [index, file] of bundles.entries()) {
    const copy = path.join(dist, path.basename(file));
    if (!existsSync(copy)) await writeAtomically(copy, contents[index] ?? '', 0o755);
  }
  // Node writes its cache when a program exits, and tests kill theirs.
  if (isNew && CODE_CACHE !== undefined) await run(QUICK_NODE, [path.join(dist, 'main.mjs'), '--version']);
  return dist;
}
