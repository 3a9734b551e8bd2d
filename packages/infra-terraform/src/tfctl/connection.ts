import { readFile } from 'node:fs/promises';
import { Client, createLogger, loadClusterConfig, type ClusterConfig, type Credentials } from '@pentad/shared-runtime';
import { parseDuration, systemClock } from '@pentad/shared-runtime/time';
import manifest from '../../package.json' with { type: 'json' };
import type { Values } from './options.ts';

/** With the context's namespace, if it has one. */
export async function connect(values: Values): Promise<{ client: Client; namespace: string | undefined }> {
  const { kubeconfig, context, cluster, user, server } = values;
  const { env } = process;
  const base = await loadClusterConfig(kubeconfig, env, { context, cluster, user }).catch(
    (error: unknown): ClusterConfig => {
      if (server === undefined || (kubeconfig ?? context) !== undefined) throw error;
      return { server, credentials: () => Promise.resolve({ tls: {}, headers: {} }) };
    },
  );
  const config: ClusterConfig = {
    ...base,
    server: server ?? base.server,
    disableCompression: values['disable-compression'] ?? base.disableCompression,
    credentials: async (options) => overridden(await base.credentials(options), values),
  };
  const identity = { userAgent: `tfctl/${manifest.version}`, fieldManager: 'tfctl' };
  const client = Client.connect(config, {
    ...identity,
    env,
    clock: systemClock,
    log: createLogger({ level: 'error' }),
  });
  const timeoutMs = parseDuration((values['request-timeout'] ?? '0').replace(/^\d+$/, '$&s')) || undefined;
  return { client: client.with({ timeoutMs }), namespace: base.namespace };
}

async function overridden(base: Credentials, values: Values): Promise<Credentials> {
  const given = <T>(all: Record<string, T | undefined>): Record<string, T> =>
    Object.fromEntries(Object.entries(all).flatMap(([key, value]) => (value === undefined ? [] : [[key, value]])));
  const [ca, cert, key] = await Promise.all(
    [values['certificate-authority'], values['client-certificate'], values['client-key']].map(
      async (file) => file && (await readFile(file, 'utf8')),
    ),
  );
  const headers = given({
    authorization: values.token && `Bearer ${values.token}`,
    'impersonate-user': values.as,
    'impersonate-uid': values['as-uid'],
    'impersonate-group': values['as-group'],
  });
  const tls = {
    ...base.tls,
    ...given({ ca, cert, key, servername: values['tls-server-name'] }),
    ...(values['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
  };
  return { ...base, tls, headers: { ...base.headers, ...headers } };
}
