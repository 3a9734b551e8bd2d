import type { Credentials } from './kubeconfig.ts';

interface PluginOutput {
  cert?: string;
  key?: string;
  headers?: { Authorization?: string };
}

/**
 * Adds what a kubeconfig's `exec` or `auth-provider` plugin yields. client-node runs the plugin and caches its answer.
 * It is loaded only here, and reads no file itself: it costs about 15 MiB, and it ignores `tokenFile`.
 */
export async function credentialPlugin(plugin: {
  exec: unknown;
  authProvider: unknown;
}): Promise<(base: Credentials) => Promise<Credentials>> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server: 'https://localhost', skipTLSVerify: false },
    { name: 'user', ...plugin },
  );
  return async ({ tls, headers }) => {
    const output: PluginOutput = {};
    await config.applyToHTTPSOptions(output);
    const authorization = output.headers?.Authorization;
    return {
      tls: { ...tls, cert: output.cert ?? tls.cert, key: output.key ?? tls.key },
      headers: authorization === undefined ? headers : { ...headers, authorization },
    };
  };
}
