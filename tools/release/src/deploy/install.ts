import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { parseWith, type Provider } from '@pentad/shared-runtime';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { UserError } from '@pentad/toolchain/workspace';
import * as z from 'zod';
import { clusterctlIdentity, componentsNamespace, providerLabel, providerType } from '../clusterctl/identity.ts';
import { clusterctlProviders } from '../clusterctl/repository.ts';
import { writeFiles } from '../files.ts';
import { run, scratchFolder } from '../run.ts';
import { contextFlags, kubectl, type Deployment } from './deployment.ts';

const INVENTORY = 'providers.clusterctl.cluster.x-k8s.io';
const ROLLOUT_TIMEOUT = '5m';

const ClusterctlConfig = z.looseObject({
  providers: z.array(z.looseObject({ name: z.string(), type: z.string() })).nullish(),
});

export async function installWithHelm(provider: Provider, chart: string, deployment: Deployment): Promise<void> {
  const { name, install } = provider;
  const values = deployment.values.get(name);
  await run('helm', [
    ...['upgrade', '--install', '--reset-then-reuse-values', install.prefix, chart],
    ...['--namespace', install.namespace, '--create-namespace', ...contextFlags(deployment, '--kube-context')],
    ...(values === undefined ? [] : ['--values', values]),
    // An earlier install's values stay, and they may name another image.
    `--set-string=image.repository=${deployment.repository}/${name},image.tag=,image.digest=`,
  ]);
}

export async function installWithClusterctl(deployment: Deployment, env: NodeJS.ProcessEnv): Promise<void> {
  // A user's settings may hold credentials, so the copy does not stay.
  await using scratch = await scratchFolder();
  await writeFiles(scratch.path, { 'clusterctl.yaml': await clusterctlSettings(deployment, env) });
  const common = [`--config=${scratch.path}/clusterctl.yaml`, ...contextFlags(deployment, '--kubeconfig-context')];
  const flagOf = (each: Provider): string =>
    `--${providerType(each)}=${clusterctlIdentity(each).name}:v${each.version}`;

  const crd = await kubectl(deployment, 'get', 'crd', INVENTORY, '--ignore-not-found');
  const inventory = crd && (await kubectl(deployment, 'get', INVENTORY, '--all-namespaces', '--output=name'));
  const present = deployment.providers.filter((each) => inventory.includes(`/${providerLabel(each)}\n`));
  const fresh = deployment.providers.filter((each) => !present.includes(each));
  // Without these, a first `init` would add the kubeadm providers.
  const declined = ['bootstrap', 'control-plane'].filter((type) => !fresh.some((each) => providerType(each) === type));
  if (fresh.length > 0) {
    await run('clusterctl', ['init', ...common, ...declined.map((type) => `--${type}=-`), ...fresh.map(flagOf)]);
  }
  if (present.length > 0) await run('clusterctl', ['upgrade', 'apply', ...common, ...present.map(flagOf)]);
}

/** `--config` replaces the user's own file, which has their variables, mirrors and other providers. */
async function clusterctlSettings({ providers, output }: Deployment, env: NodeJS.ProcessEnv): Promise<string> {
  const home = os.homedir();
  const folders = [path.join(env.XDG_CONFIG_HOME ?? path.join(home, '.config'), 'cluster-api'), `${home}/.cluster-api`];
  const file = folders.flatMap((each) => [`${each}/clusterctl.yaml`, `${each}/clusterctl.yml`]).find(existsSync);
  const [document = {}] = file === undefined ? [] : parseYamlDocuments(await readFile(file, 'utf8'), file);
  const own = parseWith(ClusterctlConfig, document, file ?? 'the settings of clusterctl');
  const ours = clusterctlProviders(providers, path.join(output, 'release'));
  const others = own.providers?.filter(
    (each) => !ours.some(({ name, type }) => each.name === name && each.type === type),
  );
  return formatYamlDocuments([{ ...own, providers: [...(others ?? []), ...ours] }]);
}

function deploymentsOf(provider: Provider, { installer }: Deployment): string[] {
  const namespace = installer === 'helm' ? provider.install.namespace : componentsNamespace(provider);
  return ['deployment', `--namespace=${namespace}`, `--selector=app.kubernetes.io/instance=${provider.install.prefix}`];
}

export async function isInstalled(provider: Provider, deployment: Deployment): Promise<boolean> {
  return (await kubectl(deployment, 'get', ...deploymentsOf(provider, deployment), '--output=name')) !== '';
}

/** Every release of ours sets NODE_OPTIONS, and no Go program does. */
export async function runsOriginal(provider: Provider, deployment: Deployment): Promise<boolean> {
  // Where the original is, even if clusterctl would put ours elsewhere: both would then act on the same objects.
  const ref = [`deployment/${provider.install.deployment}`, `--namespace=${provider.install.namespace}`];
  const found = await kubectl(deployment, 'get', ...ref, '--ignore-not-found', '--output=jsonpath={.spec.template}');
  return found !== '' && !found.includes('"NODE_OPTIONS"');
}

export async function restart(provider: Provider, deployment: Deployment): Promise<void> {
  await kubectl(deployment, 'rollout', 'restart', ...deploymentsOf(provider, deployment));
}

/** Both installers succeed when the nodes cannot even pull the image. */
export async function awaitRollout(provider: Provider, deployment: Deployment): Promise<void> {
  const [, namespace = '', selector = ''] = deploymentsOf(provider, deployment);
  try {
    await kubectl(deployment, 'rollout', 'status', 'deployment', namespace, selector, `--timeout=${ROLLOUT_TIMEOUT}`);
  } catch (cause) {
    const warnings = await kubectl(deployment, 'events', namespace, '--types=Warning');
    const problem = `${provider.name} is installed, but was not ready within ${ROLLOUT_TIMEOUT}.`;
    throw new UserError(`${problem}\n${await kubectl(deployment, 'get', 'pods', namespace)}${warnings}`, { cause });
  }
}
