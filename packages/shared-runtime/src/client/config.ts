import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { SetupError } from '../base/errors.ts';
import { joinHostPort } from '../http/address.ts';
import type { Environment } from '../http/proxy.ts';
import type { ClusterConfig } from './credentials.ts';
import { loadKubeconfig, type ContextChoice } from './kubeconfig.ts';

const SERVICE_ACCOUNT_DIR = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The first of: the given kubeconfig, `KUBECONFIG`, the Pod's own account, `~/.kube/config`. */
export async function loadClusterConfig(
  kubeconfig: string | undefined,
  env: Environment,
  context?: string | ContextChoice,
): Promise<ClusterConfig> {
  if (kubeconfig) return loadKubeconfig([kubeconfig], context);
  if (env.KUBECONFIG) {
    const files = env.KUBECONFIG.split(path.delimiter).filter(Boolean);
    const present = files.filter((file) => existsSync(file));
    return loadKubeconfig(present.length > 0 ? present : files, context);
  }
  if (env.KUBERNETES_SERVICE_HOST && !(typeof context === 'object' ? context.context : context))
    return inClusterConfig(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT);
  const personal = path.join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(personal)) return loadKubeconfig([personal], context);
  throw new SetupError('found no cluster: pass --kubeconfig, set KUBECONFIG, or run in a Pod');
}

async function inClusterConfig(host: string, port = '443'): Promise<ClusterConfig> {
  const read = (name: string): Promise<string> => readFile(path.join(SERVICE_ACCOUNT_DIR, name), 'utf8');
  const config: ClusterConfig = {
    server: `https://${joinHostPort(host, port)}`,
    credentials: async () => ({
      tls: { ca: await read('ca.crt') },
      headers: { authorization: `Bearer ${(await read('token')).trim()}` },
    }),
  };
  await config.credentials().catch((cause: unknown) => {
    throw new SetupError("cannot read the Pod's ServiceAccount token; is automountServiceAccountToken off?", { cause });
  });
  return config;
}

/** The namespace of the Pod that this process runs in, if it runs in one. */
export function podNamespace(env: Environment): string | undefined {
  if (env.POD_NAMESPACE) return env.POD_NAMESPACE;
  const file = path.join(SERVICE_ACCOUNT_DIR, 'namespace');
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
}
