import type { CredentialPlugin } from './credentials.ts';

/** A kubeconfig's `auth-provider`, such as `oidc`. client-node is loaded only here, since it costs about 15 MiB. */
export async function authProviderPlugin(authProvider: unknown): Promise<CredentialPlugin> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: 'cluster', server: 'https://localhost', skipTLSVerify: false },
    { name: 'user', authProvider },
  );
  return async ({ tls, headers }) => {
    const output: { headers?: { Authorization?: string } } = {};
    await config.applyToHTTPSOptions(output);
    const authorization = output.headers?.Authorization;
    return { tls, headers: authorization === undefined ? headers : { ...headers, authorization } };
  };
}
