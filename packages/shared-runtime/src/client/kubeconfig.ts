import { readFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { parseWith, SetupError } from '../base/errors.ts';
import { parseYamlDocuments } from '../base/yaml.ts';
import type { TlsSettings } from '../http/pool.ts';
import { credentialPlugin } from './credential-plugin.ts';

export interface Credentials {
  tls: TlsSettings;
  headers: Record<string, string>;
}

/** How to reach one API server. */
export interface ClusterConfig {
  /** May end in a path prefix, as behind Rancher. */
  server: string;
  proxyUrl?: string;
  /** Called again every minute and after a 401, because tokens and certificates rotate. */
  credentials(): Promise<Credentials>;
}

const text = z.string().nullish();
const clusterSchema = z.object({
  server: z.url({ protocol: /^https?$/ }),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': text,
  'proxy-url': text,
});
const userSchema = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  exec: z.unknown().optional(),
  'auth-provider': z.unknown().optional(),
});
const name = z.union([z.string(), z.number()]).transform(String);
const contextSchema = z.object({ cluster: name, user: name.nullish() });
// Only the entries in use are checked: a personal kubeconfig often holds broken ones.
const kubeconfigSchema = z.object({
  'current-context': name.nullish(),
  clusters: z.array(z.object({ name, cluster: z.unknown() })).nullish(),
  users: z.array(z.object({ name, user: z.unknown().optional() })).nullish(),
  contexts: z.array(z.object({ name, context: z.unknown() })).nullish(),
});

/** Paths in a kubeconfig are relative to the folder of the file that they stand in. */
type Located<T> = T & { folder: string };
type Kubeconfig = Located<z.output<typeof kubeconfigSchema>>;
interface Context {
  name: string;
  cluster: Located<z.output<typeof clusterSchema>>;
  user: Located<z.output<typeof userSchema>>;
}

/** Loads kubeconfig files that the operator chose. As in kubectl, the first to define a name wins. */
export async function loadKubeconfig(files: readonly string[]): Promise<ClusterConfig> {
  const load = async (name?: string): Promise<Context> => {
    const read = async (file: string): Promise<Kubeconfig> => parse(await readFile(file, 'utf8'), path.dirname(file));
    return currentContext(await Promise.all(files.map(read)), name);
  };
  try {
    const context = await load();
    const { exec, 'auth-provider': authProvider } = context.user;
    const plugin = (exec ?? authProvider) ? await credentialPlugin({ exec, authProvider }) : undefined;
    const credentials = async (): Promise<Credentials> => {
      // The file may be switched to another cluster, whose credentials must never be sent to this one.
      const latest = await load(context.name);
      if (latest.cluster.server !== context.cluster.server) throw new Error('the kubeconfig now names another server');
      const own = await credentialsOf(latest);
      return plugin ? plugin(own) : own;
    };
    await credentials();
    return { ...addressOf(context), credentials };
  } catch (cause) {
    throw new SetupError(`cannot use the kubeconfig ${files.join(', ')}`, { cause });
  }
}

const REACHES_INTO_HOST = ['exec', 'auth-provider', 'tokenFile', 'client-certificate', 'client-key'] as const;

/** Reads a kubeconfig that came from a Secret. It may not run programs or read files in the controller's Pod. */
export function parseInlineKubeconfig(source: string): ClusterConfig {
  const context = currentContext([parse(source, '')]);
  const refused: string[] = REACHES_INTO_HOST.filter((field) => context.user[field]);
  if (context.cluster['certificate-authority']) refused.push('certificate-authority');
  if (refused.length > 0) {
    throw new Error(`the kubeconfig uses ${refused.join(' and ')}; only inline certificates and tokens are allowed`);
  }
  return { ...addressOf(context), credentials: () => credentialsOf(context) };
}

function parse(source: string, folder: string): Kubeconfig {
  const [document = {}] = parseYamlDocuments(source, 'the kubeconfig');
  return { ...parseWith(kubeconfigSchema, document, 'the kubeconfig'), folder };
}

function currentContext(files: readonly Kubeconfig[], chosen?: string): Context {
  const current = chosen ?? files.map((file) => file['current-context']).find(Boolean);
  if (!current) throw new Error('the kubeconfig has no current-context');
  const lookUp = <Entry extends { name: string }>(
    section: string,
    wanted: string,
    entries: (file: Kubeconfig) => Entry[] | null | undefined,
  ): Located<Entry> => {
    for (const file of files) {
      const entry = entries(file)?.find((candidate) => candidate.name === wanted);
      if (entry) return { ...entry, folder: file.folder };
    }
    throw new Error(`the kubeconfig has no ${section} "${wanted}"`);
  };
  const entry = lookUp('context', current, (file) => file.contexts);
  const context = parseWith(contextSchema, entry.context, `the context "${current}"`);
  const cluster = lookUp('cluster', context.cluster, (file) => file.clusters);
  const user = context.user ? lookUp('user', context.user, (file) => file.users) : undefined;
  return {
    name: current,
    cluster: { ...parseWith(clusterSchema, cluster.cluster, `the cluster "${cluster.name}"`), folder: cluster.folder },
    user: { ...parseWith(userSchema, user?.user ?? {}, `the user "${user?.name ?? ''}"`), folder: user?.folder ?? '' },
  };
}

function addressOf({ cluster }: Context): Omit<ClusterConfig, 'credentials'> {
  return { server: cluster.server, proxyUrl: present(cluster['proxy-url']) };
}

async function credentialsOf({ cluster, user }: Context): Promise<Credentials> {
  const token = (await contentOf(undefined, user.tokenFile, user.folder)) ?? user.token;
  const headers: Record<string, string> = {};
  if (token) headers.authorization = `Bearer ${token.trim()}`;
  else if (user.username) {
    headers.authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  if (user.as) headers['impersonate-user'] = user.as;
  const tls = {
    ca: await contentOf(cluster['certificate-authority-data'], cluster['certificate-authority'], cluster.folder),
    cert: await contentOf(user['client-certificate-data'], user['client-certificate'], user.folder),
    key: await contentOf(user['client-key-data'], user['client-key'], user.folder),
    servername: present(cluster['tls-server-name']),
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
  };
  return { tls, headers };
}

type Setting = string | null | undefined;

function present(setting: Setting): string | undefined {
  return setting === null || setting === '' ? undefined : setting;
}

async function contentOf(base64: Setting, file: Setting, folder: string): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readFile(path.resolve(folder, file), 'utf8') : undefined;
}
